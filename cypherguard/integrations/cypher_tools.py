"""The tools with which a model writes its own Cypher. Two have the names and arguments of mcp-neo4j-cypher's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cypherguard.agents.briefing import for_model, rules_of
from cypherguard.gate import Report
from cypherguard.integrations.results import cut_note
from cypherguard.policy import Policy
from cypherguard.schema.selection import DEFAULT_MAX_CHARS
from cypherguard.tools import Tool, Toolbox
from cypherguard.tools.arguments import arguments_model, optional, required
from cypherguard.tools.core import Outcome, checking_values, read_only
from cypherguard.tools.schema_tools import paging

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase

_QUERY = arguments_model(
    query=required(str, "The Cypher query.", min_length=1),
    params=optional(dict[str, Any], "The value of each $parameter in the query."),
)


def cypher_tools(policy: Policy | None = None, *, max_result_chars: int = 40_000) -> Toolbox:
    """`get_neo4j_schema`, `validate_cypher`, `explain_cypher` and `read_neo4j_cypher`, which never write.

    Give the database's `policy`: it is put into words for the model, and the database enforces it.
    """
    rules = " ".join(rules_of(read_only(policy or Policy())))
    return Toolbox(
        [
            Tool(
                name="get_neo4j_schema",
                description="Return the graph's labels, relationship types, properties and patterns. Call it before "
                f"you write a query. {paging.DESCRIPTION}",
                arguments=arguments_model(
                    sample_size=optional(int, "Ignored: the schema is exact."), **paging.ARGUMENTS
                ),
                function=lambda args, db: _schema(args, db, min(max_result_chars, DEFAULT_MAX_CHARS)),
            ),
            Tool(
                name="validate_cypher",
                description="Check a read query against the grammar, the schema and the rules, without planning or "
                "running it.",
                arguments=_QUERY,
                function=_validate,
            ),
            Tool(
                name="explain_cypher",
                description="Check and plan a read query without running it, and return the estimate of its work.",
                arguments=_QUERY,
                function=_explain,
            ),
            Tool(
                name="read_neo4j_cypher",
                description=f"Run a Cypher query and return its rows as JSON. {rules} A missing LIMIT is added, and a "
                "note says if rows were left off. A refused query comes back with the reason.",
                arguments=_QUERY,
                function=_read,
            ),
        ],
        max_result_chars=max_result_chars,
    )


def write_tool(policy: Policy) -> Tool:
    return Tool(
        name="write_neo4j_cypher",
        description=f"Run a Cypher query that changes the graph, and count its changes. {' '.join(rules_of(policy))}",
        arguments=_QUERY,
        function=_write,
        writes=True,
    )


def _schema(args: Any, db: Neo4jDatabase, max_chars: int) -> str:
    about = " ".join(filter(None, [args.search, *(args.labels or ())]))
    return (
        paging.schema_page(checking_values(for_model(db)).schema_for_prompt(about), args, max_chars=max_chars)
        or "The graph is empty."
    )


def _write(args: Any, db: Neo4jDatabase) -> Outcome:
    """The counters in the form of mcp-neo4j-cypher, and `rows` if the query returns any."""
    result = checking_values(db.without_exceptions()).fetch(args.query, args.params or {})
    counters = {"_contains_updates": True, **result.changes.to_dict()} if result.changes else {}
    return Outcome(counters | ({"rows": result.rows} if result.columns else {}), remark=result.feedback())


def _read(args: Any, db: Neo4jDatabase) -> Outcome:
    result = checking_values(for_model(db)).fetch(args.query, args.params or {}, truncate=True)
    return Outcome(result.rows, result.truncated, cut_note(len(result.rows)), result.feedback())


def _validate(args: Any, db: Neo4jDatabase) -> dict[str, Any]:
    view = for_model(db)
    return _verdict(view.check(_as_read(view, args), args.params))


def _explain(args: Any, db: Neo4jDatabase) -> dict[str, Any]:
    view = checking_values(for_model(db))
    assessment = view.assess(_as_read(view, args), args.params or {})
    verdict = _verdict(assessment.report)
    if assessment.plan is None:
        return verdict
    costs = {"estimated_work": round(assessment.work or 0), "budget": db.policy.max_estimated_rows}
    return verdict | costs | {"operators": sorted(assessment.plan.cost.operators)}


def _as_read(db: Neo4jDatabase, args: Any) -> str:
    """The query with the LIMIT that the read tool would give it, so that the tools agree on what passes."""
    db.schema_for_prompt()  # the check is offline, and uses the schema as it was last read
    report = db.check(args.query, args.params)
    return report.limited() if report.errors and report.errors == report.limit_errors else str(args.query)


def _verdict(report: Report) -> dict[str, Any]:
    findings = [
        {"severity": found.severity, "code": found.code, "line": found.span.line, "column": found.span.column}
        | {"message": found.message, "hint": found.hint}
        for found in report.for_model
        if report.ok or not (found.fix and found in report.limit_errors)
    ]
    return {"ok": report.ok, "findings": findings}
