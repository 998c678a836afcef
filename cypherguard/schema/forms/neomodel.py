"""The schema that neomodel's node classes declare. It is read from the classes, without importing neomodel."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from typing import Any

from cypherguard.schema.errors import items_at, unexpected
from cypherguard.schema.forms.collecting import Collector
from cypherguard.schema.indexes import Constraint

# As each is stored: a DateProperty is ISO text, and a DateTimeProperty is seconds since 1970.
_TYPES = {
    **dict.fromkeys(("NormalizedProperty", "UniqueIdProperty", "JSONProperty"), "STRING"),
    **dict.fromkeys(("DateProperty", "DateTimeFormatProperty"), "STRING"),
    **dict.fromkeys(("FloatProperty", "DateTimeProperty"), "FLOAT"),
    "IntegerProperty": "INTEGER",
    "BooleanProperty": "BOOLEAN",
    "ArrayProperty": "LIST",
    "DateTimeNeo4jFormatProperty": "LOCAL DATETIME | ZONED DATETIME",
    "PointProperty": "POINT",
}


def fits(model: object) -> bool:
    return isinstance(model, type) and hasattr(model, "inherited_labels") and hasattr(model, "defined_properties")


def sections(models: Iterable[Any]) -> dict[str, Any]:
    """Takes in the classes that these have relationships to."""
    found, pending = Collector(), []
    for path, model in items_at("models", models):
        if not fits(model):
            raise unexpected(path, "a neomodel node class, like the others", model)
        pending.append(model)
    for model in pending:  # which grows
        labels = _labels(model)
        found.node(labels, _properties(found, model, model.inherited_labels()[:1], "NODE"))
        if labels and (doc := vars(model).get("__doc__")):
            found.descriptions[labels[0]] = inspect.cleandoc(doc)
        for relationship in model.defined_properties(aliases=False, properties=False).values():
            relationship.lookup_node_class()
            name, other, own = (relationship.definition[key] for key in ("relation_type", "node_class", "model"))
            pending += [other] * (other not in pending)
            if name in (None, "*"):  # it stands for any type
                continue
            found.relationship(name, _properties(found, own, [name], "RELATIONSHIP") if own else ())
            if relationship.definition["direction"] >= 0:
                found.pattern(labels, name, _labels(other))
            if relationship.definition["direction"] <= 0:
                found.pattern(_labels(other), name, labels)
    return found.sections()


def _labels(model: Any) -> list[str]:
    return [*model.inherited_labels(), *model.inherited_optional_labels()]


def _properties(found: Collector, model: Any, owners: list[str], entity: Any) -> list[tuple[str, str]]:
    properties = []
    for attribute, field in model.defined_properties(aliases=False, rels=False).items():
        properties.append((key := field.db_property or attribute, _type(field)))
        for owner in owners:
            if field.help_text:
                found.property_descriptions.setdefault(owner, {})[key] = str(field.help_text)
            if field.unique_index:
                found.constraints.append(Constraint("", "UNIQUENESS", (owner,), (key,), entity))
    return properties


def _type(field: object) -> str:
    kind = next((_TYPES[base.__name__] for base in type(field).__mro__ if base.__name__ in _TYPES), "ANY")
    element = getattr(field, "base_property", None)
    return f"LIST<{_type(element)}>" if kind == "LIST" and element else kind
