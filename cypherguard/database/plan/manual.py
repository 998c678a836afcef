"""The manual page of the plan rule, apart from the rule so that reading it needs no driver."""

from typing import ClassVar


class PlanRule:
    """The server's own plan must fit the budget, and must not do what the policy forbids.

    The query is planned with EXPLAIN and does not run. Its work is the number of rows that its scans, seeks,
    expansions and joins produce, plus the steps of its loops over lists. That may be at most
    `max_estimated_rows`. A LIMIT lowers the work only where it really stops it: not below a sort, an aggregation
    or a filter that may reject every row.

    The `forbidden_operators` (`CartesianProduct` and `AllNodesScan`) pass where their work fits the budget, and
    never under `strict_plan`.

    The plan is also a second witness to the read-only rule: whatever the parser made of the text, a plan that
    writes is refused unless the policy allows it.

    Refused:  MATCH (a:Person), (b:Product) WHERE a.email CONTAINS b.title RETURN a.name LIMIT 1
    Passed:   MATCH (a:Person {id: 1})-[:BOUGHT]->(b:Product) RETURN b.title LIMIT 10

    The rule needs a database: `Neo4jDatabase`, `guard()`, `cypherguard explain` and `check --explain` apply it.
    """

    name = "plan"
    codes: ClassVar[dict[str, str]] = {
        "over-budget": "The estimated work is more than the policy's max_estimated_rows.",
        "forbidden-operator": "The plan has a forbidden operator, and it does too much or the policy is strict.",
        "huge-result": "One row would hold a list that is larger than the policy's max_bytes.",
        "plan-not-permitted": "The server plans a write, or another effect that the policy does not allow.",
        "unknown-cost": "The query's work cannot be estimated, so it is not known to be safe.",
        "server-rejected": "The server cannot plan the query.",
    }
