"""What a rule is, what it is given, and the one traversal that runs them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from cypherguard.analysis.budget import Budget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.parameters import Parameters
from cypherguard.analysis.stored import StoredData
from cypherguard.diagnostics import Diagnostic, Findings
from cypherguard.diagnostics.codes import CUSTOM
from cypherguard.errors import UsageError
from cypherguard.policy import Policy
from cypherguard.syntax import nodes, walk
from cypherguard.syntax.nodes import Node

if TYPE_CHECKING:
    from cypherguard.analysis.access.review import Review
    from cypherguard.schema import GraphSchema


class Rule:
    """Subclass this, set `name`, and write `visit_X(self, node, context)` for each class X of `syntax.nodes` to see.

    X can be a base class such as `Clause`. One instance serves all queries and threads, so keep no state on it.
    `codes` maps each code that the rule reports to its meaning, so that `Policy.severity` can name it.

    Set `cacheable` if the findings depend on nothing but the context. The gate notes which parameter values the rule
    reads, and reuses a verdict only where those are the same.
    """

    name: ClassVar[str]
    codes: ClassVar[Mapping[str, str]] = {}
    cacheable: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        CUSTOM.update(cls.codes)
        # A misspelt method would never run, and the rule would pass everything.
        for method in vars(cls):
            if method.startswith("visit_") and method.removeprefix("visit_") not in nodes.__all__:
                raise TypeError(f"{cls.__name__}.{method} names no class in cypherguard.syntax.nodes")


def checked_rules(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    found = tuple(rules) if isinstance(rules, Iterable) else (None,)
    if not all(isinstance(rule, Rule) and hasattr(rule, "name") for rule in found):
        raise UsageError(f"rules must be instances of Rule that have a name, as in rules=[MyRule()], not {rules!r}")
    return found


class Context(Findings):
    """One reading of one query, and where rules put what they find."""

    def __init__(self, facts: Facts, schema: GraphSchema | None, policy: Policy, parameters: Parameters | None) -> None:
        super().__init__(facts.text, "")
        self.tree = facts.tree
        self.version = facts.version
        self.stated_version = facts.tree.version or policy.cypher_version  # None if the server may have either
        self.facts = facts
        self.schema = schema
        self.policy = policy
        self.parameters = parameters
        self.budget = Budget(facts.text, facts.work, schema)
        visible = schema and policy.visible(schema)  # no hint may name what the policy hides
        self.stored = StoredData(facts, visible, parameters, self.budget)  # for the built-in rules; it may change

    @property
    def access(self) -> Review:
        """What the access analysis found. It is for the built-in rules, and may change."""
        from cypherguard.analysis.access.review import AS_IT_STANDS, GUARDED, review
        from cypherguard.policy.guarded import GuardedPolicy

        return review(
            self.facts, self.schema, self.policy, GUARDED if isinstance(self.policy, GuardedPolicy) else AS_IT_STANDS
        )


_Visitors = list[tuple[str, Callable[[Any, Context], None]]]


def run_rules(rules: tuple[Rule, ...], context: Context) -> list[Diagnostic]:
    by_class = _visitors_by_class(rules)
    for node in walk(context.tree):
        visitors = by_class.get(type(node))
        if visitors is None:
            visitors = by_class[type(node)] = _visitors(rules, type(node))
        if visitors:
            for context.rule, visit in visitors:
                visit(node, context)
    return context.found


@lru_cache(maxsize=64)
def _visitors_by_class(_rules: tuple[Rule, ...]) -> dict[type[Node], _Visitors]:
    """Filled as classes are met."""
    return {}


def _visitors(rules: tuple[Rule, ...], cls: type[Node]) -> _Visitors:
    names = [f"visit_{base.__name__}" for base in cls.__mro__ if issubclass(base, Node)]
    return [(rule.name, getattr(rule, name)) for rule in rules for name in names if hasattr(rule, name)]
