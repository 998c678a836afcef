"""Text in, report out. No I/O."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from cypherguard.analysis.facts import Facts
from cypherguard.analysis.semantics import analyze
from cypherguard.diagnostics import Diagnostic, Fix
from cypherguard.gate.cache import ReportCache
from cypherguard.gate.inputs import NO_INPUTS, Inputs
from cypherguard.gate.report import Origin, Report
from cypherguard.policy import Policy
from cypherguard.rules import RULES, Context, Rule
from cypherguard.rules.base import run_rules
from cypherguard.syntax import Source
from cypherguard.syntax.errors import Fault, Malformed
from cypherguard.syntax.limits import too_deep, with_room_for
from cypherguard.syntax.nodes import Statement
from cypherguard.syntax.reading import bare_readings

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

_DEFAULT_POLICY = Policy()
_BUILT_IN = tuple(rule() for rule in RULES)
_CACHE = ReportCache()
# These ask only whether the query is valid, so one version that accepts it is enough.
_VALIDITY_RULES = ("semantic", "schema")

_Analyzed = tuple[int, Statement, Facts]  # a version, and the text as it reads there


def validate(
    query: str,
    schema: GraphSchema | None = None,
    policy: Policy | None = None,
    parameters: Mapping[str, Any] | None = None,
    *,
    rules: Iterable[Rule] = (),
) -> Report:
    """Decide whether one statement may run. Never raises on a `str`. `rules` run beside the built-in ones."""
    if not isinstance(query, str):
        raise TypeError(f"query must be a str, not {type(query).__name__}")
    policy = policy or _DEFAULT_POLICY
    if rules:  # they may depend on anything, so nothing is cached
        return _judge(query, schema, policy, parameters, tuple(rules))
    report = _CACHE.get(query, schema, policy, parameters)
    if report is None:
        report = _judge(query, schema, policy, parameters, ())
        _CACHE.put(report, schema, policy, parameters)
    return report


def static_check(
    query: str,
    schema: GraphSchema | None = None,
    policy: Policy | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> None:
    """Raise `QueryRejected` unless the query may run."""
    validate(query, schema, policy, parameters).raise_for_errors()


def _judge(
    query: str,
    schema: GraphSchema | None,
    policy: Policy,
    parameters: Mapping[str, Any] | None,
    rules: tuple[Rule, ...],
) -> Report:
    source = Source(query)
    versions: tuple[int, ...] = ()
    inputs = NO_INPUTS
    try:
        found, versions, inputs = with_room_for(query, _check, source, schema, policy, parameters, _BUILT_IN + rules)
    except Malformed as error:
        found = [_syntax_error(source, error.fault)]
    except RecursionError:
        found = [_syntax_error(source, too_deep())]
    except Exception as error:  # a fault in a rule must refuse the query, not pass it or crash the caller
        found = [_syntax_error(source, Fault("internal-error", f"The check failed: {error!r}", 0, 0))]
    if parameters is None and not rules:
        return Report(query, found, _shared_origin(versions, schema, policy))
    if parameters is not None and versions and not rules:
        parameters = inputs.essentials(parameters)
    recheck = partial(validate, schema=schema, policy=policy, rules=rules)
    return Report(query, found, Origin(versions, inputs, parameters, recheck))


@lru_cache(maxsize=64)
def _shared_origin(versions: tuple[int, ...], schema: GraphSchema | None, policy: Policy) -> Origin:
    """One for many reports, which halves the objects that each cached report keeps alive."""
    return Origin(versions, recheck=partial(validate, schema=schema, policy=policy))


def _check(
    source: Source,
    schema: GraphSchema | None,
    policy: Policy,
    parameters: Mapping[str, Any] | None,
    rules: tuple[Rule, ...],
) -> tuple[list[Diagnostic], tuple[int, ...], Inputs]:
    """No tree outlives this call, so the collector, which rests during a large one, never has to scan it."""
    analyzed = _analyzed(source.text, policy.cypher_version)
    version, tree, facts = analyzed[0]
    found = run_rules(rules, Context(source, tree, version, facts, schema, policy, parameters))
    for version, tree, facts in analyzed[1:]:
        known = {(diagnostic.code, diagnostic.span.start) for diagnostic in found}
        more = run_rules(rules, Context(source, tree, version, facts, schema, policy, parameters))
        found += [new for new in more if new.rule not in _VALIDITY_RULES and (new.code, new.span.start) not in known]
    may_have_inputs = parameters is not None and ("$" in source.text or "\\u" in source.text)
    inputs = Inputs([tree for _, tree, _ in analyzed]) if may_have_inputs else NO_INPUTS
    return found, tuple([version for version, _, _ in analyzed]), inputs


def _analyzed(text: str, pinned: int | None) -> list[_Analyzed]:
    """Each reading with its facts. One that compiles comes first."""
    found = [(version, tree, analyze(text, tree, version)) for version, tree in bare_readings(text, pinned)]
    version, tree, facts = found[0]
    if not facts.problems:
        return found
    if len(found) == 1 and version == 25 and not (pinned or tree.version):
        try:
            found += [(5, tree, analyze(text, tree, 5)) for _, tree in bare_readings(text, 5)]
        except Malformed:
            return found
    return found if found[-1][2].problems else found[::-1]


def _syntax_error(source: Source, fault: Fault) -> Diagnostic:
    end = len(source.text)
    span = source.span(min(fault.start, end), min(fault.end, end))
    return Diagnostic(
        "syntax", fault.code, "error", fault.message, span, fault.hint, Fix(fault.edits, True) if fault.edits else None
    )
