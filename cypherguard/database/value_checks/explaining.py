"""Why is it empty? Find the first stage of a query that leaves no rows, and say what is there."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cypherguard.analysis import types as t
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.constants import constant
from cypherguard.analysis.predicates import ORDERINGS, Test, tests_of
from cypherguard.analysis.stored import StoredData
from cypherguard.database.steps import Steps
from cypherguard.database.value_checks.asking import Ask, Rows
from cypherguard.database.value_checks.probing import Probes, Spread
from cypherguard.database.value_checks.relaxing import Stage, stages
from cypherguard.diagnostics import Diagnostic, Findings
from cypherguard.diagnostics.codes import CANNOT_MATCH
from cypherguard.gate import Report
from cypherguard.policy import Policy
from cypherguard.rules.logic.values import listed, report_near_miss, searches
from cypherguard.schema import GraphSchema
from cypherguard.schema.rendering import shown_value
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

_LONGEST_QUERY = 5_000
_MOST_SEARCHES = 6
_MOST_EXAMPLES = 12


def is_nothing(rows: Rows) -> bool:
    """No rows, or one that holds only zeros, nulls and empty lists."""
    return not rows or (len(rows) == 1 and all(value in (0, None, []) for value in rows[0].values()))


def why_empty(
    ask: Ask, report: Report, schema: GraphSchema | None, policy: Policy, parameters: Mapping[str, Any], has_rows: bool
) -> Steps[list[Diagnostic]]:
    """What the report does not say already."""
    # A plug-in may charge for each call, so no probe repeats one.
    if len(report.query) > _LONGEST_QUERY or any(not name.startswith("db.") for name in report.procedures):
        return []
    facts = report.readings[0]
    if facts.tree.mode == "EXPLAIN":
        return []
    schema = schema and policy.visible(schema)
    probes = Probes(ask, facts.tree, parameters, schema if policy.hidden_labels else None)
    stored = StoredData(facts, schema, parameters, Budget(report.query, 0, schema))
    explanation = _Explanation(probes, stored, Findings(report.query, "logic"))
    query = facts.tree.query
    match query:
        case n.SingleQuery([n.Return([n.ProjectionItem(n.SubqueryExpression(_, inner))])]):  # RETURN COUNT { ... }
            query, has_rows = inner, False
    for branch in _branches(query):
        yield from explanation.explain(stages(branch, facts), has_rows)
    told = [found.span for found in report.diagnostics if found.code in CANNOT_MATCH]
    found = explanation.findings.found
    return [new for new in found if not any(old.start < new.span.end and new.span.start < old.end for old in told)]


def _branches(query: n.Query) -> list[n.SingleQuery]:
    match query:
        case n.Block(inner):
            return _branches(inner)
        case n.Union(parts):
            return [branch for part in parts for branch in _branches(part)]
    return [query] if isinstance(query, n.SingleQuery) else []


class _Explanation:
    def __init__(self, probes: Probes, stored: StoredData, findings: Findings) -> None:
        self.probes, self.stored, self.findings = probes, stored, findings

    def explain(self, line: list[Stage], has_rows: bool) -> Steps[None]:
        """A total starts a new run of stages, since it gives a row whatever came before."""
        ends = [at - 1 for at, stage in enumerate(line) if stage.is_total and at]
        full = -1  # the last stage that is known to have rows
        for end in ends:
            if (yield from self.probes.is_empty(line[end])):
                return (yield from self._search(line, full, end))
            full = end
        if len(line) - 1 > full and not has_rows:
            yield from self._search(line, full, len(line) - 1)

    def _search(self, line: list[Stage], full: int, empty: int) -> Steps[None]:
        """Bisect. A stage can cost more than the whole query, so one that is refused is passed over."""
        untried = list(range(full + 1, empty))
        while untried and not self.probes.are_spent:
            at = untried.pop(len(untried) // 2)
            if (is_empty := (yield from self.probes.is_empty(line[at]))) is not None:
                full, empty = (full, at) if is_empty else (at, empty)
                untried = [each for each in untried if full < each < empty]
        for stage in line[full + 1 : empty + 1]:
            if (yield from self._absent_strings(stage)):
                return
        if empty == full + 1:
            yield from self._describe(line[empty], line[full] if full >= 0 else None)

    def _absent_strings(self, stage: Stage) -> Steps[bool]:
        """Report the strings that the stage looks for, and that nothing has."""
        stored, syntax = self.stored, stage.syntax
        tests = [Test(syntax, syntax, "=", syntax.value)] if type(syntax) is n.MapEntry else []
        if getattr(syntax, "optional", False):
            return False
        tests += [test for part in walk(syntax, (n.Not, n.Case)) if type(part) is not n.Case for test in tests_of(part)]
        sought = [each for test in tests if test.operator != "<>" for each in searches(test, stored, self._constant)]
        absent, is_near = [], False
        for search in sought[:_MOST_SEARCHES]:
            if (strings := (yield from self.probes.strings(search))) and strings.is_absent:
                absent.append((search, strings))
                is_near |= report_near_miss(search, sorted(set(strings.values)), self.findings)
        if is_near or not absent or len(absent) < len(sought) or len(tests) > len(sought):
            return is_near
        search, strings = absent[0]
        values = sorted(set(strings.values))
        hint = f"There {listed(values)}." if strings.is_whole and 0 < len(values) <= _MOST_EXAMPLES else None
        self.findings.report(syntax, "empty-result", search.absence(), hint)
        return True

    def _constant(self, node: n.Node) -> object:
        source = self.stored.source(node)
        return constant(source, self.stored.parameters) if isinstance(source, n.Expression) else None

    def _describe(self, stage: Stage, before: Stage | None) -> Steps[None]:
        syntax, clause, hint = stage.syntax, stage.clauses[-1], None
        text = shown(" ".join(self.findings.text[syntax.start : syntax.end].split()), 80)
        if stage.condition:
            message = f"The condition {text} leaves no rows."
            subject = _tested(stage.condition)
            if subject and before and self.stored.kinds(subject[0]) & t.PRINTABLE:
                spread = yield from self.probes.spread(before, subject[0])
                name = shown(syntax.key if type(syntax) is n.MapEntry else subject[0].to_cypher())
                hint = spread and _said(spread, name, subject[1])
        elif isinstance(syntax, n.RelationshipPattern):
            message = f"The hop {text} leaves no rows: none of the nodes that are found up to here has it."
        elif isinstance(clause, n.Projection | n.Paging) and syntax is not clause:
            message = "This SKIP passes over every row." if clause.skip else "This LIMIT lets no row through."
        elif isinstance(syntax, n.Unwind):
            message = "The list is always empty or null, so UNWIND leaves no rows."
        else:
            message = f"{text} finds nothing."
        self.findings.report(syntax, "empty-result", message, hint)


def _tested(condition: n.Expression) -> tuple[n.Expression, str] | None:
    """The expression whose values decide a condition, and the operator."""
    if type(condition) is n.IsNull:
        return condition.subject, "IS NULL"
    test = next(iter(tests_of(condition)), None) if type(condition) is not n.Case else None
    is_varying = test and any(type(part) is n.Variable for part in walk(test.subject))
    return (test.subject, test.operator) if test and is_varying and isinstance(test.subject, n.Expression) else None


def _said(spread: Spread, name: str, operator: str) -> str | None:
    where = f"In {'a sample of ' * spread.sampled}the rows up to here, {name}"
    if not spread.present:
        return f"{where} is always null."
    if operator == "IS NULL" or not all(
        isinstance(value, str | int | float) for value in (*spread.values, spread.least, spread.most)
    ):
        return None
    if spread.least == spread.most:
        return f"{where} is always {shown_value(spread.least)}."
    if operator in ORDERINGS or not isinstance(spread.least, str):
        return f"{where} runs from {shown_value(spread.least)} to {shown_value(spread.most)}."
    return f"{where} has other values. There {listed(sorted(spread.values, key=str))}."
