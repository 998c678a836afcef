"""The gate with the plan rule added, for `check --explain`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cypherguard.database import Neo4jDatabase
from cypherguard.gate import Report
from cypherguard.lint.checker import Gate
from cypherguard.lint.script import Statement
from cypherguard.lint.settings import Settings


@contextmanager
def plan_gate() -> Iterator[Gate]:
    """A gate that plans each query on the database that the environment names. It runs none."""
    databases: dict[object, Neo4jDatabase] = {}
    with ExitStack() as stack:

        def gate(statement: Statement, settings: Settings) -> Report:
            if (key := (settings.schema, settings.policy)) not in databases:
                databases[key] = Neo4jDatabase.from_env(schema=settings.schema, policy=settings.policy)
                stack.callback(databases[key].close)
            return databases[key].explain(statement.text, dict(statement.parameters) or None)

        yield gate
