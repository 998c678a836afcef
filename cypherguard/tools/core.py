"""`Tool`: the one definition from which specs, argument checks and gated queries all come."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from pydantic import BaseModel

from cypherguard.diagnostics.codes import CANNOT_MATCH
from cypherguard.errors import UsageError
from cypherguard.gate import Report, validate
from cypherguard.policy import Policy
from cypherguard.policy.guarded import guarded
from cypherguard.schema import GraphSchema, SchemaText
from cypherguard.syntax import nodes
from cypherguard.tools.arguments import parsed, row_cap
from cypherguard.tools.errors import ToolError
from cypherguard.tools.json_schema import Schema, schema_of, strict_schema
from cypherguard.tools.specs import Spec, SpecFormat, shaped, within_strict_limits

Statement = tuple[str, dict[str, Any]]
Rows = list[dict[str, Any]]
Arguments = Mapping[str, Any] | str | None
D = TypeVar("D")


class Database(Protocol):
    """What tools need of `Neo4jDatabase` or `GraphSession`."""

    def execute(self, cypher: str, params: dict[str, Any], /) -> Rows: ...


class Outcome(NamedTuple):
    """A result with what the model should be told about it. A tool's `function` or `present` may return one."""

    value: Any
    reached_limit: bool = False
    # What to tell the model about the limit, where more is known than that it was reached.
    note: str = "The row limit was reached: there may be more."
    # Shown with the result in any case, such as which names a partial name matched.
    remark: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Tool:
    """A name, a description, a model of the arguments, and either a translator or a function.

    `translator(arguments)` returns `(cypher, params)`, which must pass the gate under `schema` and `policy`; a
    missing LIMIT is added unless `add_limit` is false. `present(arguments, rows)` may reshape its rows.
    `function(arguments, db)` returns the result itself. Both get an instance of the model.
    Set `takes_cypher` if the caller writes the query itself, and so should hear every warning.
    """

    name: str
    description: str
    arguments: type[BaseModel]
    translator: Callable[[Any], Statement] | None = None
    function: Callable[[Any, Any], Any] | None = None
    present: Callable[[Any, Rows], Any] | None = None
    schema: GraphSchema | None = None
    policy: Policy = field(default_factory=Policy)
    add_limit: bool = True
    writes: bool = False
    takes_cypher: bool = False

    def __post_init__(self) -> None:
        plain = self.name.replace("_", "a").replace("-", "a")
        if not (plain.isascii() and plain.isalnum() and len(plain) <= 64):
            raise UsageError(f"a tool's name is 1 to 64 ASCII letters, digits, _ and -, not {self.name!r}")
        if (self.translator is None) == (self.function is None):
            raise UsageError(f"{self.name} needs either a translator or a function")
        if self.policy != read_only(self.policy):
            object.__setattr__(self, "writes", True)

    def spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        """The tool as "openai" (chat), "openai-responses", "anthropic" or "mcp" describes one."""
        schema = copy.deepcopy(self._schema)
        schema = strict_schema(schema, keep_optional=format == "anthropic") if strict else schema
        spec = shaped(format, self.name, self.description, schema, strict=strict, writes=self.writes)
        return within_strict_limits([spec])[0]

    def to_cypher(self, arguments: Arguments) -> Statement:
        """The query for a call, without running it. Raises `ToolError` or `QueryRejected`."""
        return self._gated(self._parsed(arguments))[0]

    def run(self, arguments: Arguments, db: Any = None) -> Any:
        """The result of a call. A translator's query runs on `db`; a function is handed `db`."""
        return self.outcome(arguments, db).value

    def outcome(self, arguments: Arguments | BaseModel, db: Database | None = None) -> Outcome:
        """As `run`, with whether there may be more rows. An instance of the arguments' model is not checked again."""
        checked = arguments if isinstance(arguments, self.arguments) else self._parsed(arguments)
        if self.function is not None:
            value = self.function(checked, db)
            return value if isinstance(value, Outcome) else Outcome(value)
        (cypher, params), limit = self._gated(checked)
        if isinstance(cypher, SchemaText):
            return Outcome(str(cypher))
        if db is None:
            raise ToolError(f"{self.name} needs a database, and none was given")
        if not _enforces(db, self.policy):
            raise ToolError(f"{self.name} has access rules that the database's policy lacks, so it cannot run there")
        rows, warnings = _rows_and_warnings(shortening_view(db), cypher, params, self.takes_cypher)
        # A query that ends in LIMIT 1 asks for one thing, not for a list, unless the model chose that limit.
        is_list = limit is not None and (limit > 1 or getattr(checked, "limit", None) == 1)
        value = self.present(checked, rows) if self.present else rows
        outcome = value if isinstance(value, Outcome) else Outcome(value)
        reached_limit = outcome.reached_limit or (is_list and len(rows) >= (limit or 0))
        return outcome._replace(reached_limit=reached_limit, remark=" ".join(filter(None, [outcome.remark, warnings])))

    @cached_property
    def _schema(self) -> Schema:
        return schema_of(self.arguments)

    def _parsed(self, arguments: object) -> BaseModel:
        return parsed(self.arguments, self._schema, arguments)

    def _gated(self, arguments: BaseModel) -> tuple[Statement, int | None]:
        if self.translator is None:
            raise ToolError(f"{self.name} is a function and has no query")
        cypher, params = self.translator(arguments)
        if isinstance(cypher, SchemaText):
            return (cypher, {}), None
        params = dict(params or {})
        report = judged(cypher, self.schema, self.policy, params, add_limit=self.add_limit)
        report.raise_for_errors()
        return (report.query, params), _final_limit(report, params)


def _rows_and_warnings(db: Database, cypher: str, params: dict[str, Any], takes_cypher: bool) -> tuple[Rows, str]:
    """A caller who chooses only the values hears only of what does not match."""
    from cypherguard.database import GraphSession, Neo4jDatabase

    if not isinstance(db, Neo4jDatabase | GraphSession):
        return db.execute(cypher, params), ""
    result = (checking_values(db) if takes_cypher else db).fetch(cypher, params)
    if takes_cypher:
        return result.rows, result.feedback()
    found = [each for each in result.warnings if each.code in CANNOT_MATCH or each.code == "empty-result"]
    return result.rows, " ".join(part for each in found[:3] for part in (each.message, each.hint) if part)


def shortening_view(db: D) -> D:
    """`db` for rows that are shortened before a model reads them: long lists of numbers do not count to `max_bytes`."""
    return _view(db, lambda pipeline: replace(pipeline, counts_long_lists=False))


def checking_values(db: D) -> D:
    """`db` for a model's own Cypher: with `check_values`, unless its owner has switched that off."""
    return _view(db, lambda pipeline: replace(pipeline, check_values=pipeline.check_values is not False))


def _view(db: D, change: Callable[[Any], Any]) -> D:
    from cypherguard.database import GraphSession, Neo4jDatabase

    view: Any = db
    if isinstance(db, GraphSession):
        view = copy.copy(db)  # with the same history
        view.db = _view(db.db, change)
    elif isinstance(db, Neo4jDatabase):
        view = db.with_pipeline(change(db.pipeline))
    return cast(D, view)


def read_only(policy: Policy) -> Policy:
    """The policy without its permissions to change anything. The names in `writes` stay known to the schema rule."""
    writes = policy.writes and replace(policy.writes, max_changes=0)
    return replace(policy, read_only=True, writes=writes, allow=set(policy.allow) - {"schema", "admin", "terminate"})


def judged(
    cypher: str, schema: GraphSchema | None, policy: Policy, params: dict[str, Any] | None, *, add_limit: bool
) -> Report:
    """The gate's report on a tool's query or, if it lacks a LIMIT that may be added, on the query with one."""
    policy = guarded(policy)  # the database that runs it scopes the text and redacts the rows
    report = validate(cypher, schema, policy, params)
    if add_limit and any(error.code == "missing-limit" for error in report.errors):
        return validate(report.limited(row_cap(policy), lower=False), schema, policy, params)
    return report


def _enforces(db: object, policy: Policy) -> bool:
    """Whether `db`, or the database of a session, does the scoping and redacting that `policy` counts on."""
    if not policy.has_access_rules:
        return True
    theirs = getattr(getattr(db, "db", db), "policy", None)
    return (
        isinstance(theirs, Policy)
        and policy.scope in (None, theirs.scope)
        and set(policy.hidden_labels) <= set(theirs.hidden_labels)
        and set(policy.hidden_relationship_types) <= set(theirs.hidden_relationship_types)
        and all(set(keys) <= set(theirs.hidden_properties.get(o, ())) for o, keys in policy.hidden_properties.items())
    )


def _final_limit(report: Report, params: Mapping[str, Any]) -> int | None:
    """The fewest rows that a LIMIT at the end of the query, or of one of its UNION branches, lets through."""
    query = report.tree and report.tree.query
    limits = []
    for branch in query.branches if isinstance(query, nodes.Union) else [query]:
        if isinstance(branch, nodes.SingleQuery) and isinstance(last := branch.clauses[-1], nodes.Return):
            if isinstance(last.limit, nodes.IntegerLiteral):
                limits.append(last.limit.value)
            elif isinstance(last.limit, nodes.Parameter) and isinstance(params.get(last.limit.name), int):
                limits.append(params[last.limit.name])
    return min(limits, default=None)
