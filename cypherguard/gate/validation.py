"""Text in, report out. No I/O."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cypherguard.analysis.budget import OverBudget
from cypherguard.analysis.constants import constant_names
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.parameters import Parameters, RecordedParameters
from cypherguard.analysis.readings import analysed
from cypherguard.diagnostics import Diagnostic, Fix
from cypherguard.gate.cache import ReportCache
from cypherguard.gate.report import Report
from cypherguard.policy import Policy
from cypherguard.rules import RULES, Context, Rule
from cypherguard.rules.base import checked_rules, run_rules
from cypherguard.syntax import Source
from cypherguard.syntax.errors import Fault, Malformed
from cypherguard.syntax.limits import too_complex, too_deep, with_headroom
from cypherguard.syntax.nodes import DynamicLabel

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

_DEFAULT_POLICY = Policy()
_BUILT_IN = tuple(rule() for rule in RULES)
# The safety rules must pass in every version that can read the text. These only judge the first reading.
_FIRST_READING_ONLY = ("semantic", "schema", "logic", "deprecated")


class Gate:
    """A schema, a policy and your own `rules`, which run beside the built-in ones. It is safe to share among threads.

    Equal gates share one cache of reports, so a gate costs nothing to make.
    """

    __slots__ = ("policy", "rules", "schema")

    _cache = ReportCache()

    def __init__(
        self, schema: GraphSchema | None = None, policy: Policy | None = None, rules: Iterable[Rule] = ()
    ) -> None:
        self.schema = schema
        self.policy = policy or _DEFAULT_POLICY
        self.rules = checked_rules(rules) if rules else ()

    def validate(self, query: str, parameters: Parameters | None = None) -> Report:
        """Decide whether one statement may run. Never raises on a `str`."""
        if not isinstance(query, str):
            raise TypeError(f"query must be a str, not {type(query).__name__}")
        key = (query, self.schema, self.policy, self.rules, not parameters)
        report = self._cache.get(key, parameters)
        if report is None:
            recorded = None if parameters is None else RecordedParameters(parameters)
            readings, found = self._judge(query, recorded)
            report = Report(query, found, self, parameters, readings)
            if not self.rules or all(rule.cacheable for rule in self.rules):
                report = self._cache.put(key, recorded, report)
        return report

    def with_policy(self, policy: Policy) -> Gate:
        """The same schema and rules under another policy."""
        return Gate(self.schema, policy, self.rules)

    def _judge(self, query: str, parameters: Parameters | None) -> tuple[tuple[Facts, ...], Iterable[Diagnostic]]:
        try:
            readings = analysed(query, self.policy.cypher_version)
            return readings, self.policy.graded(with_headroom(query, self._run_rules, readings, parameters))
        except Malformed as error:
            fault = error.fault
        except OverBudget:
            fault = too_complex()
        except RecursionError:
            fault = too_deep()
        except Exception as error:  # a fault in a rule must refuse the query, not pass it or crash the caller
            fault = Fault("internal-error", f"The check failed: {error!r}", 0, 0)
        span = Source(query).span(min(fault.start, len(query)), min(fault.end, len(query)))
        fix = Fix(fault.edits, safe=True) if fault.edits else None
        return (), [Diagnostic("syntax", fault.code, "error", fault.message, span, fault.hint, fix)]

    def _run_rules(self, readings: tuple[Facts, ...], parameters: Parameters | None) -> list[Diagnostic]:
        rules = _BUILT_IN + self.rules
        found = run_rules(rules, Context(readings[0], self.schema, self.policy, parameters))
        for facts in readings[1:]:
            known = {(diagnostic.code, diagnostic.span.start) for diagnostic in found}
            more = run_rules(rules, Context(facts, self.schema, self.policy, parameters))
            found += [
                new for new in more if new.rule not in _FIRST_READING_ONLY and (new.code, new.span.start) not in known
            ]
        for label, _ in readings[0].labels if parameters is not None else ():
            if type(label) is DynamicLabel:
                constant_names(label.expression, parameters)  # `Report.labels` depends on these too
        return found


def validate(
    query: str,
    schema: GraphSchema | None = None,
    policy: Policy | None = None,
    parameters: Parameters | None = None,
    *,
    rules: Iterable[Rule] = (),
) -> Report:
    """Decide whether one statement may run. Never raises on a `str`. It is `Gate(...).validate(...)` in one call."""
    return Gate(schema, policy, rules).validate(query, parameters)


def static_check(
    query: str, schema: GraphSchema | None = None, policy: Policy | None = None, parameters: Parameters | None = None
) -> None:
    """Raise `QueryRejected` unless the query may run. It is `validate(...).raise_for_errors()`."""
    validate(query, schema, policy, parameters).raise_for_errors()
