"""The plan rule, for `check --explain`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cypherguard.database import Neo4jDatabase
from cypherguard.diagnostics import Diagnostic
from cypherguard.lint.script import Statement
from cypherguard.lint.settings import Settings
from cypherguard.lint.verdict import Planner, static_report


@contextmanager
def database_planner() -> Iterator[Planner]:
    """Plans each query on the database that the environment names. It runs none."""
    databases: dict[object, Neo4jDatabase] = {}
    with ExitStack() as stack:

        def plan(statement: Statement, settings: Settings) -> list[Diagnostic]:
            if (key := (settings.schema, settings.policy)) not in databases:
                databases[key] = Neo4jDatabase.from_env(schema=settings.schema, policy=settings.policy)
                stack.callback(databases[key].close)
            # With only some values the gate would stop short of the plan. A plan needs none but those of LIMIT.
            known = dict(statement.parameters)
            names = static_report(statement.text, settings, None).parameters
            for parameters in (known, None, dict.fromkeys(names) | known):
                if static_report(statement.text, settings, parameters).ok:
                    planned = databases[key].explain(statement.text, parameters)
                    return [found for found in planned.diagnostics if found.rule == "plan"]
            return []

        yield plan
