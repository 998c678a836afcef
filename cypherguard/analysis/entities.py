"""The nodes and relationships that patterns stand for, and how they are joined."""

from __future__ import annotations

from dataclasses import dataclass

from cypherguard.analysis.scopes import Definition
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

Element = n.NodePattern | n.RelationshipPattern


class Entity:
    """The nodes or relationships that one variable or anonymous element stands for in one clause.

    Matching a bound variable again makes a new entity whose `parent` is the old one, so the labels that an OPTIONAL
    MATCH or a subquery asks of it do not apply outside. An entity with `options` is any one of them.
    """

    __slots__ = ("end_of", "is_node", "labels", "options", "parent", "suspected", "tests")

    def __init__(self, is_node: bool, options: tuple[Entity, ...] = ()) -> None:
        self.is_node = is_node
        self.options = options
        self.parent: Entity | None = None
        self.end_of: tuple[Entity, int] | None = None  # a relationship, and 0 for its start or 1 for its end
        self.labels: list[n.LabelExpression] = []  # written in its patterns
        self.tests: tuple[n.LabelExpression, ...] = ()  # required by a condition
        self.suspected: list[n.LabelExpression] = []  # tested for somewhere, or set

    def continuing(self, parent: Entity) -> Entity:
        self.parent, self.suspected = parent, parent.suspected
        return self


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


class PatternGraph:
    """The patterns of one clause or expression. Every list is in the order of the text."""

    __slots__ = ("elements", "links", "lists", "parenthesized", "paths", "patterns", "singles", "where")

    def __init__(self, patterns: tuple[n.Pattern, ...], where: n.Expression | None) -> None:
        self.patterns = patterns
        self.where = where
        self.elements: list[tuple[Element, Entity]] = []
        self.links: list[Link] = []
        self.parenthesized: list[n.ParenthesizedPath] = []
        self.singles: dict[Definition, Entity] = {}  # the variables that stand for one node or relationship
        self.lists: dict[Definition, Entity] = {}  # and those that stand for one of each repetition
        self.paths: dict[Definition, n.Pattern] = {}


@dataclass(slots=True, eq=False)
class PropertyUse:
    """A property that is read or written. `owner` is None where the value may not be a node or relationship at all."""

    owner: Entity | None
    key: str
    syntax: n.Node


def selects(pattern: n.Pattern) -> bool:
    """Whether a selector keeps only some of the pattern's paths."""
    return pattern.selector is not None and pattern.selector.kind != "ALL"


def elements_in(part: n.Node) -> list[Element]:
    """The nodes and relationships of a pattern or a part of one, without those inside its expressions."""
    parts = walk(part, skip=(n.NodePattern, n.RelationshipPattern, n.Expression))
    return [each for each in parts if isinstance(each, Element)]
