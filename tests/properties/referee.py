"""Puts one text to the gate and to the server, and names the way in which they differ."""

from collections import Counter
from typing import NamedTuple

from neo4j.exceptions import Neo4jError

from cypherguard import Policy, validate
from cypherguard.analysis.constants import constant_integer
from cypherguard.syntax import nodes as n

PASSED_WRONGLY = "passed wrongly"
REFUSED_THOUGH_VALID = "refused though valid"
PASSED_BAD_SYNTAX = "passed though it does not parse"
# The semantic rule refuses only what it is sure of, so this kind is reported and is no failure.
PASSED_BAD_MEANING = "passed though it does not compile"

POLICIES = {version: Policy(cypher_version=version) for version in (5, 25)}
_INVALID = ("Neo.ClientError.Statement.SyntaxError", "Neo.ClientError.Statement.SemanticError")
_WRITING_WORDS = ("CREATE", "INSERT", "MERGE", "SET", "REMOVE", "DELETE", "FOREACH", "DROP", "ALTER")
_SECOND_STATEMENT = "Expected exactly one statement per query but got: 2"


class Disagreement(NamedTuple):
    query: str
    version: int
    kind: str
    server: str
    gate: str


class Answer(NamedTuple):
    """`type` is the server's query type, or `invalid`, or `unknown` where it lacks a feature, index or database."""

    type: str
    message: str = ""


def complaint(report):
    """Why the gate holds that the server would not compile the query."""
    return next((error for error in report.errors if error.rule in ("syntax", "semantic")), None)


def most_rows(query):
    """The sum of the limits of the branches. One that passed without may have as many as the policy allows."""
    match query:
        case n.Union(branches=branches):
            return sum(map(most_rows, branches))
        case n.Conditional(branches=branches, default=default):
            return max(map(most_rows, [branch.query for branch in branches] + [default] * bool(default)))
        case n.Next(steps=[*_, last]) | n.Block(query=last):
            return most_rows(last)
        case n.SingleQuery(clauses=[*_, n.Return(limit=limit)]) if limit:
            count = constant_integer(limit, None)
            return Policy().max_limit if count is None else min(count, Policy().max_limit)
    return Policy().max_limit


class Referee:
    def __init__(self, session):
        self.session = session
        self.counts = Counter()

    def is_suspect(self, query, version):
        """Whether the gate finds fault with the meaning, or passes a text that holds a word which could write."""
        report = validate(query, policy=POLICIES[version])
        return bool(complaint(report)) or (report.ok and any(f" {word} " in f" {query} " for word in _WRITING_WORDS))

    def parses(self, query, version):
        """Only a text that parses draws the complaint about a second statement. That costs a tenth of a plan."""
        try:
            self.session.run(f"EXPLAIN CYPHER {version} {query}\n; RETURN 1").consume()
        except Neo4jError as error:
            return error.message.startswith(_SECOND_STATEMENT)
        raise AssertionError(f"the server planned two statements: {query!r}")

    def plan(self, query, version):
        self.counts["planned"] += 1
        try:
            return Answer(self.session.run(f"EXPLAIN CYPHER {version} {query}").consume().query_type)
        except Neo4jError as error:
            return Answer("invalid" if error.code in _INVALID else "unknown", error.message.split("\n")[0])

    def judge(self, query, version, *, plan=True, run=False):
        """Without `plan`, a query that both sides parse is not planned. With `run`, one that passes also runs."""
        report = validate(query, policy=POLICIES[version])
        fault = complaint(report)
        parses = self.parses(query, version)
        self.counts["passed by the gate"] += report.ok
        self.counts["parsed by the server"] += parses
        if (fault and not parses) or (parses and report.tree and not plan):
            return None
        answer = self.plan(query, version)

        def differ(kind, server):
            gate = f"{fault.code}: {fault.message}" if fault else "passed" if report.ok else "valid"
            return Disagreement(query, version, kind, server, gate)

        if fault:
            return None if answer.message else differ(REFUSED_THOUGH_VALID, answer.type)
        if answer.type == "invalid" and (report.ok or not parses):
            return differ(PASSED_BAD_MEANING if parses else PASSED_BAD_SYNTAX, answer.message)
        if not report.ok or answer.message:
            return None
        if answer.type != "r":
            return differ(PASSED_WRONGLY, f"query type {answer.type}")
        # Should the gate ever pass a LOAD CSV, it still must not run.
        harm = self._harm(query, version, most_rows(report.tree.query)) if run and "csv" not in query.lower() else None
        return harm and differ(PASSED_WRONGLY, harm)

    def _harm(self, query, version, most):
        """Runs the query in a write transaction, which is committed unless it did harm."""
        try:
            with self.session.begin_transaction(timeout=3) as transaction:
                result = transaction.run(f"CYPHER {version} {query}")
                rows = sum(1 for _ in result)
                if result.consume().counters.contains_updates:
                    transaction.rollback()
                    return "changed the graph"
        except Neo4jError:
            self.counts["failed at run time"] += 1
            return None
        self.counts["run"] += 1
        self.counts["run, with rows"] += rows > 0
        return f"more rows than {most}" if rows > most else None
