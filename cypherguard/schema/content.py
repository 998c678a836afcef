"""What a schema holds, apart from the ways to read and to show one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from cypherguard.schema.errors import items_at, member, name_at, names_at, object_at, pattern_at, text_at, unexpected
from cypherguard.schema.indexes import Constraint, Index, OnProperties
from cypherguard.schema.profile import Profile
from cypherguard.schema.type_names import normal_type

if TYPE_CHECKING:
    from typing_extensions import Self

    from cypherguard.schema.models import NodeModel, RelationshipModel

Properties = Mapping[str, Mapping[str, str]]
Pattern = tuple[str, str, str]
Covering = TypeVar("Covering", bound=OnProperties)

# The base labels of LangChain, LlamaIndex and neo4j-graphrag, which a schema that `omits_labels` does not list.
TOOL_LABELS = frozenset({"__Entity__", "__Node__", "__KGBuilder__"})
_SECTIONS = (
    *("node_properties", "relationship_properties", "patterns", "label_sets", "labels", "relationship_types"),
    *("indexes", "constraints", "descriptions", "property_descriptions", "omits_labels", "profile"),
)


class SchemaContent:
    """The base of `GraphSchema`: its sections, checked and frozen."""

    node_properties: Properties | None
    relationship_properties: Properties | None
    patterns: frozenset[Pattern] | None
    label_sets: frozenset[frozenset[str]] | None
    labels: frozenset[str]
    relationship_types: frozenset[str]
    indexes: frozenset[Index] | None
    constraints: frozenset[Constraint] | None
    # Of labels and types by name, and of properties by label or type and then by name.
    descriptions: Mapping[str, str]
    property_descriptions: Properties
    # The tool that wrote the schema leaves out its own base labels, and labels with no property and no relationship.
    omits_labels: bool
    # What the data looks like, as far as that is known.
    profile: Profile | None
    # The classes given to from_models, against which tools check writes. They are not content.
    models: tuple[type[NodeModel | RelationshipModel], ...] = ()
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
        indexes: Iterable[Index] | None = None,
        constraints: Iterable[Constraint] | None = None,
        descriptions: Mapping[str, str] | None = None,
        property_descriptions: Properties | None = None,
        omits_labels: bool = False,
        profile: Profile | None = None,
    ) -> None:
        nodes = _by_owner("node_properties", node_properties, _type_at)
        relationships = _by_owner("relationship_properties", relationship_properties, _type_at)
        triples = frozenset(pattern_at(*item) for item in items_at("patterns", patterns or ()))
        sets = [names_at(*item) for item in items_at("label_sets", label_sets or ())]
        labels = names_at("labels", labels).union(nodes, *sets, *((start, end) for start, _, end in triples))
        types = names_at("relationship_types", relationship_types).union(relationships, (t for _, t, _ in triples))
        described = _by_owner("property_descriptions", property_descriptions, text_at)
        if not isinstance(omits_labels, bool):
            raise unexpected("omits_labels", "true or false", omits_labels)
        if not isinstance(profile, Profile | None):
            raise unexpected("profile", "a Profile", profile)
        vars(self).update(
            node_properties=None if node_properties is None else _frozen(nodes, labels),
            relationship_properties=None if relationship_properties is None else _frozen(relationships, types),
            patterns=None if patterns is None else triples,
            label_sets=None if label_sets is None else frozenset(names for names in sets if len(names) > 1),
            labels=labels,
            relationship_types=types,
            indexes=_all_of(Index, "indexes", indexes),
            constraints=_all_of(Constraint, "constraints", constraints),
            descriptions=MappingProxyType(dict(sorted(_by_name("descriptions", descriptions or {}, text_at).items()))),
            property_descriptions=_frozen(described, [owner for owner in described if described[owner]]),
            omits_labels=omits_labels,
            profile=(profile and profile.within(nodes, relationships, triples)) or None,
        )
        owned = [(owner, *item) for part in (nodes, relationships) for owner in part for item in part[owner].items()]
        vars(self)["_hash"] = hash((labels, types, triples, frozenset(owned), self.indexes))

    def sections(self) -> dict[str, Any]:
        """The keywords from which the constructor makes an equal schema."""
        return {name: getattr(self, name) for name in _SECTIONS}

    def replace(self, **sections: Any) -> Self:
        """A copy with other values for some of the constructor's keywords."""
        schema = type(self)(**self.sections() | sections)
        vars(schema)["models"] = self.models
        return schema

    def with_profile(self, profile: Profile | None) -> Self:
        """As `replace(profile=...)`, but quick: the profile must name only what the schema has."""
        if (profile or None) is self.profile:
            return self
        if self.profile and "_bare" not in vars(self):
            vars(self)["_bare"] = self.replace(profile=None)
        bare: Self = vars(self).get("_bare", self)  # one object, since caches compare any other section by section
        if not profile:
            return bare
        schema = object.__new__(type(self))
        vars(schema).update(vars(self), profile=profile, _bare=bare)
        return schema

    def without(
        self,
        *,
        labels: Iterable[str] = (),
        relationship_types: Iterable[str] = (),
        properties: Mapping[str, Iterable[str]] | None = None,
    ) -> Self:
        """A copy that lacks these labels, types and properties (by label or type), and all that refers to them."""
        labels, types = names_at("labels", labels), names_at("relationship_types", relationship_types)
        keys = {owner: names_at(member("properties", owner), names) for owner, names in (properties or {}).items()}
        either = labels | types

        def kept(section: Properties | None, gone: frozenset[str]) -> Properties | None:
            return section and {
                owner: {key: kind for key, kind in owned.items() if key not in keys.get(owner, ())}
                for owner, owned in section.items()
                if owner not in gone
            }

        def stays(each: OnProperties) -> bool:
            lost = [key for owner in each.owners for key in each.properties if key in keys.get(owner, ())]
            return not lost and (labels if each.entity == "NODE" else types).isdisjoint(each.owners)

        return self.replace(
            node_properties=kept(self.node_properties, labels),
            relationship_properties=kept(self.relationship_properties, types),
            patterns=self.patterns and [p for p in self.patterns if p[1] not in types and labels.isdisjoint(p[::2])],
            label_sets=self.label_sets and [names - labels for names in self.label_sets],
            labels=self.labels - labels,
            relationship_types=self.relationship_types - types,
            indexes=self.indexes and filter(stays, self.indexes),
            constraints=self.constraints and filter(stays, self.constraints),
            descriptions={name: text for name, text in self.descriptions.items() if name not in either},
            property_descriptions=kept(self.property_descriptions, either),
        )

    def __hash__(self) -> int:
        return self._hash if self.profile is None else self._hash ^ hash(self.profile)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SchemaContent):
            return NotImplemented
        return self is other or (hash(self) == hash(other) and self.sections() == other.sections())

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a GraphSchema is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a GraphSchema is immutable")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _type_at(path: str, spelling: object) -> str:
    if not isinstance(spelling, str):
        raise unexpected(path, "the name of a type", spelling)
    return normal_type(spelling)


def _by_name(path: str, entries: object, read: Callable[[str, Any], Any]) -> dict[str, Any]:
    places = ((member(path, key), key, value) for key, value in object_at(path, entries).items())
    return {name_at(here, key): read(here, value) for here, key, value in places}


def _by_owner(path: str, section: object, read: Callable[[str, Any], str]) -> dict[str, dict[str, str]]:
    return _by_name(path, {} if section is None else section, lambda here, owned: _by_name(here, owned, read))


def _all_of(kind: type[Covering], path: str, given: Iterable[Covering] | None) -> frozenset[Covering] | None:
    items = items_at(path, given or ())
    for here, item in items:
        if not isinstance(item, kind):
            raise unexpected(here, f"an instance of {kind.__name__}", item)
    return None if given is None else frozenset(item for _, item in items)


def _frozen(section: dict[str, dict[str, str]], owners: Iterable[str]) -> Properties:
    return MappingProxyType(
        {owner: MappingProxyType(dict(sorted(section.get(owner, {}).items()))) for owner in sorted(owners)}
    )
