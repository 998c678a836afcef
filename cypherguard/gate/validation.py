"""Text in, report out. No I/O."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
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
from cypherguard.syntax.reading import Reading, readings

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

_DEFAULT_POLICY = Policy()
_BUILT_IN = tuple(rule() for rule in RULES)
_CACHE = ReportCache()
# These ask only whether the query is valid, so one version that accepts it is enough.
_VALIDITY_RULES = ("semantic", "schema")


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
    read: tuple[Reading, ...] = ()
    try:
        read, found = with_room_for(query, _check, source, schema, policy, parameters, _BUILT_IN + rules)
    except Malformed as error:
        found = [_syntax_error(source, error.fault)]
    except RecursionError:
        found = [_syntax_error(source, too_deep())]
    except Exception as error:  # a fault in a rule must refuse the query, not pass it or crash the caller
        found = [_syntax_error(source, Fault("internal-error", f"The check failed: {error!r}", 0, 0))]
    inputs = NO_INPUTS
    if parameters is not None and read and not rules:
        inputs = Inputs([reading.tree for reading in read]) if "$" in query or "\\u" in query else NO_INPUTS
        parameters = inputs.essentials(parameters)
    recheck = partial(validate, schema=schema, policy=policy, rules=rules)
    return Report(query, found, Origin(tuple([reading.version for reading in read]), inputs, parameters, recheck))


def _check(
    source: Source,
    schema: GraphSchema | None,
    policy: Policy,
    parameters: Mapping[str, Any] | None,
    rules: tuple[Rule, ...],
) -> tuple[tuple[Reading, ...], list[Diagnostic]]:
    (reading, facts), *others = _analyzed(source.text, policy.cypher_version)
    found = run_rules(rules, Context(source, reading.tree, reading.version, facts, schema, policy, parameters))
    for other, facts in others:
        known = {(diagnostic.code, diagnostic.span.start) for diagnostic in found}
        more = run_rules(rules, Context(source, other.tree, other.version, facts, schema, policy, parameters))
        found += [new for new in more if new.rule not in _VALIDITY_RULES and (new.code, new.span.start) not in known]
    return (reading, *[other for other, _ in others]), found


def _analyzed(text: str, version: int | None) -> list[tuple[Reading, Facts]]:
    """Each reading with its facts. One that compiles comes first."""
    found = [(reading, analyze(text, reading.tree, reading.version)) for reading in readings(text, version)]
    first, facts = found[0]
    if facts.problems and len(found) == 1 and first.version == 25 and not (version or first.tree.version):
        try:
            found += [(reading, analyze(text, reading.tree, 5)) for reading in readings(text, 5)]
        except Malformed:
            return found
    return found[::-1] if facts.problems and not found[-1][1].problems else found


def _syntax_error(source: Source, fault: Fault) -> Diagnostic:
    end = len(source.text)
    span = source.span(min(fault.start, end), min(fault.end, end))
    return Diagnostic(
        "syntax", fault.code, "error", fault.message, span, fault.hint, Fix(fault.edits, True) if fault.edits else None
    )
