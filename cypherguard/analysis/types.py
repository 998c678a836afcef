"""What is known of a value before the query runs.

A type is never narrower than the server's own, so a type that fits nowhere is an error that the server raises too.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from cypherguard.analysis.entities import Entity, PropertyUse

# Kinds of value are bits of a plain int. enum.Flag would cost more than the rest of the analysis.
_NAMES = (
    *("BOOLEAN", "STRING", "INTEGER", "FLOAT", "POINT", "DURATION"),
    *("DATE", "ZONED TIME", "LOCAL TIME", "ZONED DATETIME", "LOCAL DATETIME"),
    *("VECTOR", "UUID", "LIST", "MAP", "NODE", "RELATIONSHIP", "PATH"),
)
_BITS = {name: 1 << place for place, name in enumerate(_NAMES)}
BOOLEAN, STRING, INTEGER, FLOAT, POINT, DURATION = (_BITS[name] for name in _NAMES[:6])
VECTOR, UUID, LIST, MAP, NODE, RELATIONSHIP, PATH = (_BITS[name] for name in _NAMES[11:])
INSTANT = sum(_BITS[name] for name in _NAMES[6:11])
NUMBER = INTEGER | FLOAT
ENTITY = NODE | RELATIONSHIP
EVERYTHING = sum(_BITS.values())
STORABLE = EVERYTHING & ~(MAP | ENTITY | PATH)
PRINTABLE = STORABLE & ~LIST
KEYED = MAP | ENTITY | POINT | DURATION | INSTANT

_MOST_FIELDS = 16


class Type:
    """The kinds that a value can have, and what is known of its contents.

    `item` is a list's element, `fields` a map's entries, and `entity` the node or relationship that the value is, or
    whose properties it holds. `origin` is the property from which it was read.
    """

    __slots__ = ("entity", "fields", "item", "kinds", "origin")

    def __init__(
        self,
        kinds: int,
        entity: Entity | None = None,
        item: Type | None = None,
        fields: dict[str, Type] | None = None,
        origin: PropertyUse | None = None,
    ) -> None:
        self.kinds = kinds
        self.entity = entity
        self.item = item
        self.fields = fields
        self.origin = origin

    def loosened(self) -> Type:
        """The same knowledge of the graph, where the server knows nothing of the kind."""
        return Type(EVERYTHING, self.entity, self.item, self.fields, self.origin)


ANY = Type(EVERYTHING)
NULL = Type(EVERYTHING)
A_BOOLEAN, A_STRING, AN_INTEGER, A_FLOAT = map(Type, (BOOLEAN, STRING, INTEGER, FLOAT))


def list_of(item: Type) -> Type:
    return Type(LIST, None, item)


def either(options: Sequence[Type], depth: int = 2) -> Type:
    """A value that is one of several. Contents are merged to a small `depth`, since types can share parts."""
    known = [option for option in dict.fromkeys(options) if option is not NULL]
    if len(known) < 2:
        return ANY if not known else known[0].loosened() if NULL in options else known[0]
    kinds = {option.kinds for option in known}
    common = kinds.pop() if len(kinds) == 1 else NUMBER if kinds <= {INTEGER, FLOAT, NUMBER} else EVERYTHING
    entities = [option.entity for option in known if option.entity]
    items = [option.item for option in known if option.item]
    maps = [option.fields for option in known if option.fields is not None]
    entity = None
    if len(entities) == len(known) and not maps and len({entity.is_node for entity in entities}) == 1:
        entity = Entity(entities[0].is_node, options=tuple(entities))
    item = either(items, depth - 1) if depth and len(items) == len(known) else None
    fields = None
    if depth and len(maps) == len(known) and len(maps[0]) <= _MOST_FIELDS:
        shared = [key for key in maps[0] if all(key in other for other in maps)]
        fields = {key: either([other[key] for other in maps], depth - 1).loosened() for key in shared}
    return Type(EVERYTHING if NULL in options else common, entity, item, fields)


def kinds_named(spelling: str) -> int:
    """The kinds of a type as the server or a schema spells it: `INTEGER | LIST<STRING>`."""
    return named(spelling).kinds


@cache
def named(spelling: str) -> Type:
    kinds, item, depth, start = 0, None, 0, 0
    for at, char in enumerate(spelling + "|"):
        depth += (char == "<") - (char == ">")
        if char == "|" and not depth:
            head, _, inner = spelling[start:at].strip().removesuffix(" NOT NULL").partition("<")
            kinds |= _BITS.get(head, EVERYTHING)
            item = named(inner[:-1]) if head == "LIST" and inner else item
            start = at + 1
    return Type(kinds, item=item if kinds == LIST else None)


def described(kinds: int) -> str:
    if kinds == STORABLE:
        return "a property's value"
    *others, last = [name for name, bit in _BITS.items() if kinds & bit]
    return f"{', '.join(others)} or {last}" if others else last
