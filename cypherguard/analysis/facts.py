"""What one pass over a statement learns. None of it depends on a schema, a policy or parameter values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from cypherguard.syntax import Edit
from cypherguard.syntax import nodes as n

if TYPE_CHECKING:
    from cypherguard.analysis.types import Type


class Entity:
    """The nodes or relationships that a pattern element can stand for.

    Matching a bound variable again makes a new entity whose `parent` is the old one, so what an OPTIONAL MATCH or a
    subquery demands of it does not leak out. An entity with `options` is any one of them.
    """

    __slots__ = ("demands", "end_of", "is_node", "options", "parent", "suspected")

    def __init__(self, is_node: bool, parent: Entity | None = None, options: tuple[Entity, ...] = ()) -> None:
        self.is_node = is_node
        self.parent = parent
        self.options = options
        self.end_of: tuple[Entity, int] | None = None  # a relationship, and 0 for its start or 1 for its end
        self.demands: list[n.LabelExpression] = []  # all of these hold
        self.suspected: list[n.LabelExpression] = parent.suspected if parent else []  # tested for, or set


@dataclass(slots=True, eq=False)
class Step:
    """One relationship pattern, and the node after it."""

    pattern: n.RelationshipPattern
    relationship: Entity
    node: Entity | None


@dataclass(slots=True, eq=False)
class Link:
    """What joins two nodes: one relationship, or `steps` repeated. `first` is a quantified path's own first node."""

    syntax: n.RelationshipPattern | n.ParenthesizedPath
    left: Entity
    right: Entity
    steps: tuple[Step, ...]
    repetition: n.Repetition | None = None
    first: Entity | None = None


@dataclass(slots=True, eq=False)
class PropertyUse:
    """A property that is read or written. `owner` is None where the value may not be a node or relationship at all."""

    owner: Entity | None
    key: str
    syntax: n.Node


# A label or type, and whether it is a node's. That is None where the subject could be a node or a relationship.
LabelUse = tuple[n.Label | n.DynamicLabel, bool | None]
Compared = tuple[n.Node, "Type", "Type"]


class Problem(NamedTuple):
    """Something that the server rejects at compile time. `edits` repair it and keep the meaning."""

    code: str
    message: str
    syntax: n.Node
    hint: str | None = None
    edits: tuple[Edit, ...] = ()


class Facts:
    """Tables that are keyed by a node use `id(node)`, since equal nodes can stand in different places."""

    __slots__ = (
        *("aggregating", "comparisons", "elements", "labels", "links", "narrowed", "parameters", "problems"),
        *("properties", "text", "types"),
    )

    def __init__(self, text: str) -> None:
        self.text = text
        self.problems: list[Problem] = []
        self.parameters: list[n.Parameter] = []
        self.types: dict[int, Type] = {}  # of each expression
        self.aggregating: set[int] = set()  # projection items that hold an aggregate
        self.elements: dict[int, Entity] = {}  # of each node and relationship pattern
        self.narrowed: list[tuple[n.Node, Entity]] = []  # every entity that a pattern or WHERE makes, parents first
        self.links: list[Link] = []
        self.labels: list[LabelUse] = []
        self.properties: list[PropertyUse] = []
        self.comparisons: list[Compared] = []  # those with a stored property on one side
