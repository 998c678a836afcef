"""The indexes that search needs: create them, and find them by what they cover, whatever they are called."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from cypherguard.database.pipeline.tenancy import Tenancy
from cypherguard.errors import UsageError
from cypherguard.policy import Policy
from cypherguard.policy.guarded import unrestricted
from cypherguard.syntax import quote_string
from cypherguard.tools.errors import ToolError
from cypherguard.tools.fragments import quoted, whole

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase

_WAIT_SECONDS = 600
_SHOW = """
SHOW INDEXES YIELD name, type, entityType, labelsOrTypes, properties WHERE type IN ['FULLTEXT', 'VECTOR', 'RANGE']
RETURN name, type, entityType, labelsOrTypes, properties
"""


class Index(NamedTuple):
    kind: str
    on_edges: bool
    owners: frozenset[str]
    properties: frozenset[str]

    def definition(self, options: str) -> tuple[str, str]:
        """A name that changes with what the index covers, and the command that creates it."""
        owners = "|".join(map(quoted, sorted(self.owners)))
        keys = ", ".join(f"x.{quoted(key)}" for key in sorted(self.properties))
        pattern = f"()-[x:{owners}]-()" if self.on_edges else f"(x:{owners})"
        covers = f"FOR {pattern} ON {f'EACH [{keys}]' if self.kind == 'FULLTEXT' else f'({keys})'}"
        name = f"context_{self.kind.lower()}_{hashlib.sha256(covers.encode()).hexdigest()[:10]}"
        return name, f"CREATE {self.kind} INDEX {name} IF NOT EXISTS {covers}{options}"


def create_indexes(db: Neo4jDatabase, indexes: Iterable[Index], dimensions: int | None, analyzer: str) -> None:
    """Create those that are missing, and wait for all. Without `dimensions`, no vector index is created."""
    if "schema" not in db.policy.allow:
        raise UsageError('create_indexes needs a database whose policy has allow={"schema"}')
    options_of = {"RANGE": "", "FULLTEXT": _options(f"`fulltext.analyzer`: {quote_string(analyzer)}")}
    if dimensions is not None:
        size = f"`vector.dimensions`: {whole('dimensions', dimensions, 1)}"
        options_of["VECTOR"] = _options(f"{size}, `vector.similarity_function`: 'cosine'")
    wanted = {index: options_of[index.kind] for index in indexes if index.kind in options_of}
    policy = Policy(allow={"schema"}, procedures={"db.awaitIndex"}, require_limit=False, timeout=_WAIT_SECONDS)
    builder, existing = _about_indexes(db, policy), _existing(db)
    for index, options in wanted.items():
        if index not in existing:
            existing[index], command = index.definition(options)
            builder.execute(command)
    for index in wanted:
        builder.execute(f"CALL db.awaitIndex($name, {_WAIT_SECONDS})", {"name": existing[index]})


class IndexNames:
    """Asks the server once, and again whenever an index is not among those that it knows."""

    def __init__(self, db: Neo4jDatabase) -> None:
        self._db = db
        self._known: dict[Index, str] = {}

    def __getitem__(self, index: Index) -> str:
        if index not in self._known:
            self._known = _existing(self._db)
        if index not in self._known:
            call = "create_indexes(db, dimensions=...)" if index.kind == "VECTOR" else "create_indexes(db)"
            same = ", under a policy that hides the same things" * self._db.policy.hides_data
            raise ToolError(f"A {index.kind} index for search is missing. The application must call {call}{same}.")
        return self._known[index]

    def forget(self) -> None:
        self._known = {}


def _options(config: str) -> str:
    return f" OPTIONS {{indexConfig: {{{config}}}}}"


def _existing(db: Neo4jDatabase) -> dict[Index, str]:
    policy = replace(unrestricted(db.policy), allow={"show"}, require_limit=False, max_rows=10_000, max_bytes=10**7)
    rows = _about_indexes(db, policy).execute(_SHOW)
    return {
        Index(r["type"], r["entityType"] != "NODE", frozenset(r["labelsOrTypes"]), frozenset(r["properties"])): r[
            "name"
        ]
        for r in rows
    }


def _about_indexes(db: Neo4jDatabase, policy: Policy) -> Neo4jDatabase:
    """An index belongs to no tenant, and may be on a label that no node has yet. These commands read no data."""
    return db.with_pipeline(replace(db.pipeline, schema=None, policy=policy, tenancy=Tenancy()))
