"""The manual page of the plan rule, apart from the rule so that reading it needs no driver."""

from cypherguard.diagnostics.codes import CODES


class PlanRule:
    """The query's execution plan must fit the budget, and must not do what the policy forbids.

    The server plans the query with EXPLAIN, which does not run it. From the plan, the rule estimates the query's
    work: the rows that its scans, seeks, expansions and joins produce, plus the steps of its loops over lists. The
    work may be at most `max_estimated_rows`. Below a sort, an aggregation or a property filter, a LIMIT does not
    lower the estimate, because the server may have to read every row first. If the verdict depends on how many rows
    pass a filter, the rule counts them with a small query of its own.

    The `forbidden_operators` (`CartesianProduct` and `AllNodesScan`) are allowed when their work fits the budget.
    With `strict_plan` they are always refused.

    The rule also checks for writes a second time, without relying on cypherguard's parser: a plan that writes is
    refused unless the policy allows writes.

    Refused:  MATCH (a:Person), (b:Product) WHERE a.email CONTAINS b.title RETURN a.name LIMIT 1
    Passed:   MATCH (a:Person {id: 1})-[:BOUGHT]->(b:Product) RETURN b.title LIMIT 10

    The rule needs a database: `Neo4jDatabase`, `guard()`, `cypherguard explain` and `check --explain` apply it.
    """

    name = "plan"
    codes = CODES[name]
