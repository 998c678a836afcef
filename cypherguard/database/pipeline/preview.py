"""What a dry run adds to the verdict."""

from __future__ import annotations

from cypherguard.analysis import catalog
from cypherguard.database.changes import Changes
from cypherguard.diagnostics import Findings
from cypherguard.gate import Report
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


def reversible(report: Report) -> Report:
    """`report`, refused if a rollback might not undo the query."""
    findings = Findings(report.query, "writes")
    for node in walk(report.tree) if report.tree else ():
        is_call = isinstance(node, n.ProcedureCall) and catalog.risk_of(".".join(node.name)) != "harmless"
        if is_call or isinstance(node, n.InTransactions | n.AdminCommand | n.Terminate):
            findings.error(node, "unbounded-write", "A rollback might not undo this, so it cannot be previewed.")
    return report.extended(findings.found)


def with_cap_warning(report: Report, changes: Changes, policy: Policy) -> Report:
    findings = Findings(report.query, "writes")
    if policy.writes and changes.total > policy.writes.max_changes:
        message = f"This makes {changes.total:,} changes, and the policy permits {policy.writes.max_changes:,}."
        findings.report((0, len(report.query)), "too-many-changes", message, "A real run would be rolled back.")
    return report.extended(findings.found)
