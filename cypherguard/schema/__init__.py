"""What a graph holds: `GraphSchema`, the pydantic models that can define one, its files and its prompts."""

from typing import TYPE_CHECKING, Any

from cypherguard.schema.errors import SchemaError
from cypherguard.schema.graph import GraphSchema, SchemaText
from cypherguard.schema.indexes import Constraint, Index

if TYPE_CHECKING:
    from cypherguard.schema.models import NodeModel, RelationshipModel
else:

    def __getattr__(name: str) -> Any:
        # Importing pydantic takes longer than checking a query file does.
        if name in ("NodeModel", "RelationshipModel"):
            from cypherguard.schema import models

            return getattr(models, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = ["Constraint", "GraphSchema", "Index", "NodeModel", "RelationshipModel", "SchemaError", "SchemaText"]
