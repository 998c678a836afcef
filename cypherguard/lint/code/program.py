"""What a reader of one programming language tells the rest: its strings, calls, variables and comments."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from cypherguard.lint.snippet import Piece

Node = Any  # of the language's own syntax tree


class Run(NamedTuple):
    """Literal text: the `number`th stretch of a string literal, counted between its holes."""

    number: int
    text: str


class Joined(NamedTuple):
    """A literal, an interpolated string or a sum. With `escapes`, the program makes what it puts in harmless."""

    parts: Sequence[Run | Node]
    escapes: bool = False


class Either(NamedTuple):
    """One of these: the branches of a condition, or the subject of a call that only trims it."""

    options: Sequence[Node]


class Formatted(NamedTuple):
    """A template that is filled in.

    A match of `placeholder` is its group `literal`, if that is set; or else the argument that its group `key` names,
    or the next one, counted from `first`. `arguments` is None if they are given elsewhere.
    """

    template: Node
    placeholder: re.Pattern[str]
    arguments: Mapping[str, Node] | None
    first: int = 0


class Items(NamedTuple):
    """A list or the like."""

    items: Sequence[Node]


class Separated(NamedTuple):
    """The items of a list, joined with a separator."""

    items: Node
    separator: Node


class Variable(NamedTuple):
    """A name such as `query` or `self.LABEL`, in its parts."""

    path: tuple[str, ...]


class Computed(NamedTuple):
    """Any other value. It holds only what `inputs` hold: none for a number, and None if it may hold anything."""

    inputs: Sequence[Node] | None


Form = Joined | Either | Formatted | Items | Separated | Variable | Computed
UNKNOWN, HARMLESS = Computed(None), Computed(())
# Functions whose result cannot inject: they give a number, or make text safe.
HARMLESS_CALL = re.compile(
    r"(?:int|float|len|round|Number|parse(?:Int|Long|Float|Double)|floor|size)\Z|(?i:.*(?:escape|quote|saniti[sz]e))"
)
# Functions that give a part of a query, such as `return_clause(kind)`. It holds nothing foreign but their arguments.
BUILDER_CALL = re.compile(r".*(?:query|clause|cypher|fragment)\Z", re.IGNORECASE)
QUERY_ARGUMENTS = ("query", "query_", "text", "cypher", "value", "countQuery")
DRIVER_NAME = re.compile(r"_*(?:neo4j_?|graph_?)?(?:driver|session|tx|txc|txn|transaction)", re.IGNORECASE)
PRINTF = re.compile(r"%(?P<literal>%)|%(?:\((?P<key>\w+)\))?[-#0 +,]*\d*(?:\.\d+)?[a-zA-Z]")


def replacing(template: Node, old: str, new: Node) -> Formatted:
    return Formatted(template, re.compile(f"(?P<key>{re.escape(old)})"), {old: new})


class Namespace:
    def __init__(self, parent: Namespace | None = None, is_class: bool = False) -> None:
        self.parent, self.is_class = parent, is_class
        self.bindings: dict[str, list[Binding]] = defaultdict(list)

    def enclosing_class(self) -> Namespace | None:
        scope: Namespace | None = self
        while scope and not scope.is_class:
            scope = scope.parent
        return scope


class Place(NamedTuple):
    """A statement. `order` counts statements, and `branch` numbers each conditional block that it stands in."""

    scope: Namespace
    order: int
    branch: tuple[int, ...]
    statement: Node

    def always_precedes(self, later: Place) -> bool:
        return later.branch[: len(self.branch)] == self.branch


class Binding(NamedTuple):
    """A variable is set to `value`, has it appended as text or added as an item, or takes each of its items.

    `value` is None for an argument and the like. One that is declared to be a number is of the kind `number`.
    """

    place: Place
    value: Node | None
    kind: Literal["set", "append", "add", "each", "number"] = "set"


class Call(NamedTuple):
    """`name` is dotted. `is_neo4j` says that the call is plainly the driver's or Spring Data Neo4j's."""

    name: str
    arguments: Sequence[Node]
    keywords: Mapping[str, Node]
    parameters: Mapping[str, Any]
    is_neo4j: bool


class Program(ABC):
    """One source file. A subclass fills the attributes in one pass over its tree."""

    sees_class_members = False  # whether a method can name them without `self` or `this`
    reserved = "\r\n\\'\"{}"  # what a fix cannot write into a string as it is
    placeholders: re.Pattern[str] | None = None  # what a framework fills in, in any query

    def __init__(self, text: str) -> None:
        self.text = text
        # Each literal, and each expression that puts strings together, with the name that it is given or passed to.
        self.strings: dict[Node, str] = {}
        self.places: dict[Node, Place] = {}  # of those and of variables
        self.owners: dict[str, Namespace] = {}  # classes, and objects of constants
        self.last_uses: dict[tuple[Namespace, str], Node] = {}
        self.keywords: list[tuple[str, Node]] = []  # keyword arguments, object keys and annotation elements
        self.marked: set[Node] = set()
        self.appended: set[Node] = set()  # what is added to the end of some other text

    def bind(self, path: Sequence[str], binding: Binding) -> None:
        """`path` is empty where the target is no plain name."""
        if binding.kind == "append":
            self.appended.add(binding.value)
        scope = binding.place.scope if len(path) == 1 else self.owner(path, binding.place)
        if scope:
            scope.bindings[path[-1]].append(binding)

    def owner(self, path: Sequence[str], place: Place) -> Namespace | None:
        """The class whose member `self.x` or `Queries.x` is."""
        if len(path) != 2:
            return None
        return place.scope.enclosing_class() if path[0] in ("self", "cls", "this") else self.owners.get(path[0])

    def scope_of(self, path: Sequence[str], place: Place) -> Namespace | None:
        """The scope that binds a variable."""
        if len(path) > 1:
            return self.owner(path, place)
        scope: Namespace | None = place.scope
        while scope and not (
            path[0] in scope.bindings and (scope is place.scope or not scope.is_class or self.sees_class_members)
        ):
            scope = scope.parent
        return scope

    @abstractmethod
    def form(self, node: Node) -> Form: ...

    @abstractmethod
    def calls(self, names: frozenset[str]) -> Iterable[Call]:
        """The calls whose name ends in one of these."""

    @abstractmethod
    def comments(self) -> Iterable[tuple[int, int]]: ...

    @abstractmethod
    def extent(self, node: Node) -> tuple[int, int]: ...

    @abstractmethod
    def pieces(self, node: Node) -> Sequence[Sequence[Piece]]:
        """Where the text of each of a literal's runs stands in the file."""

    def source_of(self, node: Node) -> str:
        start, end = self.extent(node)
        return self.text[start:end]
