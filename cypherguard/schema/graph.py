"""The `GraphSchema` value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from typing import Any

from cypherguard.schema import rendering, selection
from cypherguard.schema.content import SchemaContent
from cypherguard.schema.errors import SchemaError, items_at
from cypherguard.schema.forms import detection, neomodel, structured
from cypherguard.schema.relevance import Embedder, KnownValues


class SchemaText(str):
    """A description of a schema that travels where Cypher is expected. A database returns it as one row, unrun."""

    __slots__ = ()


class GraphSchema(SchemaContent):
    """The labels, relationship types, properties and patterns of a graph. Immutable, and equal by content.

    A section that is None is unknown. A section that is present is complete: it has an entry for every label or
    type, which is empty for one without properties.
    """

    @classmethod
    def load(cls, path: str | PathLike[str]) -> GraphSchema:
        """Read a file in any known form. Raises `SchemaError`, or `OSError` if it is unreadable."""
        try:
            return cls(**detection.of_file(path))
        except SchemaError as error:
            raise SchemaError(f"{path}: {error}") from None

    @classmethod
    def from_text(cls, text: str) -> GraphSchema:
        """Read the schema text of a LangChain or LlamaIndex prompt, or JSON."""
        return cls(**detection.of_text(text))

    @classmethod
    def from_json(cls, text: str | bytes) -> GraphSchema:
        """Read JSON text in any form that `from_dict` takes."""
        return cls.from_dict(detection.from_json(text))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any] | Iterable[Any]) -> GraphSchema:
        """Read decoded JSON in any known form, or a list of (start, TYPE, end) triples."""
        return cls(**detection.of_data(data))

    @classmethod
    def from_models(cls, models: Iterable[type]) -> GraphSchema:
        """The schema of `NodeModel` and `RelationshipModel` classes, or of neomodel's, and of the nodes they join."""
        from cypherguard.schema.forms import declared  # pydantic is slow to import

        classes = [model for _, model in items_at("models", models)]
        if any(map(neomodel.fits, classes)):
            return cls(**neomodel.sections(classes))
        complete = declared.with_endpoints(classes)
        schema = cls(**declared.sections(complete))
        vars(schema)["models"] = complete
        return schema

    def to_dict(self) -> dict[str, Any]:
        """The structured form, sorted, with its format version."""
        return structured.to_data(self)

    def to_json(self) -> str:
        """The text of a schema file: `to_dict()` with one property or pattern a line."""
        return structured.encode(self.to_dict())

    def to_prompt(
        self,
        question: str | None = None,
        max_chars: int | None = None,
        *,
        embedder: Embedder | None = None,
        known_values: KnownValues | None = None,
    ) -> str:
        """Compact text for a language model, with every name spelt as a query must spell it.

        A schema that fits in `max_chars` (30,000) is shown whole. Of a larger one, the text has what `question` is
        about, by names, descriptions, `known_values` and, with an `embedder`, meaning, and says what it leaves out.
        """
        return selection.prompt(self, question, max_chars, embedder, known_values)

    def to_markdown(self) -> str:
        """Tables of the nodes and the relationships."""
        return rendering.markdown(self)

    def to_mermaid(self) -> str:
        """A Mermaid flowchart of the labels and patterns."""
        return rendering.mermaid(self)

    def __repr__(self) -> str:
        return f"<GraphSchema of {len(self.labels)} labels and {len(self.relationship_types)} relationship types>"

    def __reduce__(self) -> tuple[Any, ...]:
        # The hash of a string differs between processes, and a model class may not exist in the other one.
        return partial(type(self).from_dict, self.to_dict()), ()
