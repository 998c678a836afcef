"""What a rule is, what it is given, and the one traversal that runs them all."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from cypherguard.analysis.facts import Facts
from cypherguard.diagnostics import Diagnostic, Fix, Severity
from cypherguard.policy import Policy
from cypherguard.syntax import Source, nodes, walk
from cypherguard.syntax.nodes import Node, Statement

if TYPE_CHECKING:
    from cypherguard.analysis.access.review import Review
    from cypherguard.schema import GraphSchema

MAX_PER_CODE = 100


class Rule:
    """Subclass this, set `name`, and write `visit_X(self, node, context)` for each class X of `syntax.nodes` to see.

    X can be a base class such as `Clause`. One instance serves all queries and threads, so keep no state on it.
    """

    name: ClassVar[str]
    codes: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls) -> None:
        # A misspelt method would never run, and the rule would pass everything.
        for method in vars(cls):
            if method.startswith("visit_") and method.removeprefix("visit_") not in nodes.__all__:
                raise TypeError(f"{cls.__name__}.{method} names no class in cypherguard.syntax.nodes")


class Context:
    """One reading of one query, and where rules put what they find."""

    def __init__(
        self,
        source: Source,
        tree: Statement,
        version: int,
        facts: Facts,
        schema: GraphSchema | None,
        policy: Policy,
        parameters: Mapping[str, Any] | None,
    ) -> None:
        self.text = source.text
        self.tree = tree
        self.version = version
        self.facts = facts
        self.schema = schema
        self.policy = policy
        self.parameters = parameters
        self._source = source
        self._rule = ""
        self._found: list[Diagnostic] = []
        self._counts: dict[tuple[str, str], int] = {}

    @cached_property
    def _access(self) -> Review:
        from cypherguard.analysis.access.review import AS_IT_STANDS, GUARDED, Review
        from cypherguard.policy.guarded import GuardedPolicy

        handling = GUARDED if isinstance(self.policy, GuardedPolicy) else AS_IT_STANDS
        return Review(self.tree, self.facts, self.schema, self.policy, handling)

    def error(
        self, at: Node | tuple[int, int], code: str, message: str, hint: str | None = None, fix: Fix | None = None
    ) -> None:
        """Refuse the query. `at` is a node, or a start and end in the text."""
        self._add("error", at, code, message, hint, fix)

    def warning(
        self, at: Node | tuple[int, int], code: str, message: str, hint: str | None = None, fix: Fix | None = None
    ) -> None:
        self._add("warning", at, code, message, hint, fix)

    def has_enough(self, code: str) -> bool:
        """Whether further errors of this code would be dropped. Ask before working out a costly hint."""
        return self._counts.get(("error", code), 0) >= MAX_PER_CODE

    def _add(
        self, severity: Severity, at: Node | tuple[int, int], code: str, message: str, hint: str | None, fix: Fix | None
    ) -> None:
        count = self._counts[severity, code] = self._counts.get((severity, code), 0) + 1
        if count <= MAX_PER_CODE:
            span = self._source.span(*at) if isinstance(at, tuple) else self._source.span(at.start, at.end)
            self._found.append(Diagnostic(self._rule, code, severity, message, span, hint, fix))


_Visitors = list[tuple[str, Callable[[Any, Context], None]]]


def run_rules(rules: tuple[Rule, ...], context: Context) -> list[Diagnostic]:
    by_class = _visitors_by_class(rules)
    for node in walk(context.tree):
        visitors = by_class.get(type(node))
        if visitors is None:
            visitors = by_class[type(node)] = _visitors(rules, type(node))
        if visitors:
            for context._rule, visit in visitors:
                visit(node, context)
    return context._found


@lru_cache(maxsize=64)
def _visitors_by_class(_rules: tuple[Rule, ...]) -> dict[type[Node], _Visitors]:
    """Filled as classes are met."""
    return {}


def _visitors(rules: tuple[Rule, ...], cls: type[Node]) -> _Visitors:
    names = [f"visit_{base.__name__}" for base in cls.__mro__ if issubclass(base, Node)]
    return [(rule.name, getattr(rule, name)) for rule in rules for name in names if hasattr(rule, name)]
