"""The `GraphSchema` value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

from cypherguard.schema import files
from cypherguard.schema.errors import SchemaError, items_at, member, name_at, names_at, object_at, unexpected
from cypherguard.schema.type_names import normal_type

if TYPE_CHECKING:
    from cypherguard.schema.models import NodeModel, RelationshipModel

Properties = Mapping[str, Mapping[str, str]]

_SECTIONS = ("node_properties", "relationship_properties", "patterns", "label_sets", "labels", "relationship_types")


class SchemaText(str):
    """A description of a schema that travels where Cypher is expected. A database returns it as one row, unrun."""

    __slots__ = ()


class GraphSchema:
    """The labels, relationship types, properties and patterns of a graph. Immutable, and equal by content.

    A section that is None is unknown. A section that is present is complete: it has an entry for every label or
    type, which is empty for one without properties.
    """

    node_properties: Properties | None
    relationship_properties: Properties | None
    patterns: frozenset[tuple[str, str, str]] | None
    label_sets: frozenset[frozenset[str]] | None
    labels: frozenset[str]
    relationship_types: frozenset[str]
    # The classes given to from_models, against which tools check writes. They are not content.
    _models: tuple[type[NodeModel | RelationshipModel], ...] = ()
    _hash: int

    def __init__(
        self,
        *,
        node_properties: Properties | None = None,
        relationship_properties: Properties | None = None,
        patterns: Iterable[Sequence[str]] | None = None,
        label_sets: Iterable[Iterable[str]] | None = None,
        labels: Iterable[str] = (),
        relationship_types: Iterable[str] = (),
    ) -> None:
        nodes = _properties("node_properties", node_properties)
        relationships = _properties("relationship_properties", relationship_properties)
        triples = frozenset(files.pattern_at(*item) for item in items_at("patterns", patterns or ()))
        sets = [names_at(*item) for item in items_at("label_sets", label_sets or ())]
        labels = names_at("labels", labels).union(nodes, *sets, *((start, end) for start, _, end in triples))
        types = names_at("relationship_types", relationship_types).union(relationships, (t for _, t, _ in triples))
        vars(self).update(
            node_properties=None if node_properties is None else _frozen(nodes, labels),
            relationship_properties=None if relationship_properties is None else _frozen(relationships, types),
            patterns=None if patterns is None else triples,
            label_sets=None if label_sets is None else frozenset(names for names in sets if len(names) > 1),
            labels=labels,
            relationship_types=types,
        )
        owned = [(owner, *item) for part in (nodes, relationships) for owner in part for item in part[owner].items()]
        vars(self)["_hash"] = hash((labels, types, triples, frozenset(owned)))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> GraphSchema:
        """Read a JSON file in any form that `from_dict` takes. Raises `SchemaError`, or `OSError` if unreadable."""
        with open(path, "rb") as file:
            content = file.read()
        try:
            return cls.from_json(content)
        except SchemaError as error:
            raise SchemaError(f"{path}: {error}") from None

    @classmethod
    def from_json(cls, text: str | bytes) -> GraphSchema:
        """Read JSON text in any form that `from_dict` takes."""
        return cls.from_dict(files.decode(text))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any] | Iterable[Any]) -> GraphSchema:
        """Read the structured form, the output of `apoc.meta.schema`, or a list of (start, TYPE, end) triples."""
        return cls(**files.sections(data))

    @classmethod
    def from_models(cls, models: Iterable[type[NodeModel | RelationshipModel]]) -> GraphSchema:
        """The schema that these classes, and the node classes at their ends, declare."""
        from cypherguard.schema.declared import sections, with_endpoints

        complete = with_endpoints(models)
        schema = cls(**sections(complete))
        vars(schema)["_models"] = complete
        return schema

    def replace(self, **sections: Any) -> GraphSchema:
        """A copy with other values for some of the constructor's keywords."""
        schema = type(self)(**{name: getattr(self, name) for name in _SECTIONS} | sections)
        vars(schema)["_models"] = self._models
        return schema

    def without(
        self,
        *,
        labels: Iterable[str] = (),
        relationship_types: Iterable[str] = (),
        properties: Mapping[str, Iterable[str]] | None = None,
    ) -> GraphSchema:
        """A copy that lacks these labels and types, their patterns, and these properties (by label or type)."""
        labels, types = names_at("labels", labels), names_at("relationship_types", relationship_types)
        keys = {owner: names_at(member("properties", owner), names) for owner, names in (properties or {}).items()}

        def kept(section: Properties | None, gone: frozenset[str]) -> Properties | None:
            return section and {
                owner: {key: kind for key, kind in owned.items() if key not in keys.get(owner, ())}
                for owner, owned in section.items()
                if owner not in gone
            }

        schema = type(self)(
            node_properties=kept(self.node_properties, labels),
            relationship_properties=kept(self.relationship_properties, types),
            patterns=self.patterns and [p for p in self.patterns if p[1] not in types and labels.isdisjoint(p[::2])],
            label_sets=self.label_sets and [names - labels for names in self.label_sets],
            labels=self.labels - labels,
            relationship_types=self.relationship_types - types,
        )
        vars(schema)["_models"] = self._models
        return schema

    def to_dict(self) -> dict[str, Any]:
        """The structured form, sorted, with its format version."""
        return files.structured(self)

    def to_json(self) -> str:
        """The text of a schema file: `to_dict()` with one property or pattern a line."""
        return files.encode(self.to_dict())

    def to_prompt(self) -> str:
        """Compact text for a language model, with every name spelt as a query must spell it."""
        from cypherguard.schema.rendering import prompt

        return prompt(self)

    def to_markdown(self) -> str:
        """Tables of the nodes and the relationships."""
        from cypherguard.schema.rendering import markdown

        return markdown(self)

    def to_mermaid(self) -> str:
        """A Mermaid flowchart of the labels and patterns."""
        from cypherguard.schema.rendering import mermaid

        return mermaid(self)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GraphSchema):
            return NotImplemented
        return self is other or (self._hash == other._hash and self._content() == other._content())

    def __repr__(self) -> str:
        return f"<GraphSchema of {len(self.labels)} labels and {len(self.relationship_types)} relationship types>"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a GraphSchema is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a GraphSchema is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        # The hash of a string differs between processes, and a model class may not exist in the other one.
        return partial(type(self).from_dict, self.to_dict()), ()

    def __copy__(self) -> GraphSchema:
        return self

    def __deepcopy__(self, memo: object) -> GraphSchema:
        return self

    def _content(self) -> tuple[object, ...]:
        sections = self.node_properties, self.relationship_properties, self.patterns, self.label_sets
        return *sections, self.labels, self.relationship_types


def _properties(path: str, section: Properties | None) -> dict[str, dict[str, str]]:
    checked: dict[str, dict[str, str]] = {}
    for owner, owned in object_at(path, {} if section is None else section).items():
        here = member(path, owner)
        types = checked[name_at(here, owner)] = {}
        for key, spelling in object_at(here, owned).items():
            if not isinstance(spelling, str):
                raise unexpected(member(here, key), "the name of a type", spelling)
            types[name_at(member(here, key), key)] = normal_type(spelling)
    return checked


def _frozen(section: dict[str, dict[str, str]], owners: frozenset[str]) -> Properties:
    return MappingProxyType(
        {owner: MappingProxyType(dict(sorted(section.get(owner, {}).items()))) for owner in sorted(owners)}
    )
