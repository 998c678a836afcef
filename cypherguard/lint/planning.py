"""The gate with the plan rule added, for `check --explain`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from cypherguard.database import Neo4jDatabase
from cypherguard.gate import Report, validate
from cypherguard.lint.checker import Gate, static_gate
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
            report = static_gate(statement, settings)
            # With only some values the gate would stop short of the plan. A plan needs none but those of LIMIT.
            known = dict(statement.parameters)
            for parameters in (known, None, dict.fromkeys(report.parameters) | known):
                if validate(statement.text, settings.schema, settings.policy, parameters).ok:
                    planned = databases[key].explain(statement.text, parameters)
                    return report.extended([found for found in planned.diagnostics if found.rule == "plan"])
            return report

        yield gate
