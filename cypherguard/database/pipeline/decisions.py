"""Whether a query may run, and how, for every client: validate it, rewrite it for access, and plan it."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from cypherguard.database.errors import DatabaseError
from cypherguard.database.inspection.live_schemas import LiveSchemas
from cypherguard.database.known.matching import KnownQueries, KnownQuery
from cypherguard.database.log.attempt import Attempt, Mode
from cypherguard.database.log.writer import QueryLog
from cypherguard.database.pipeline.access import (
    placed_in,
    rewrite_for_access,
    without_details,
    without_reserved,
)
from cypherguard.database.pipeline.policy_names import NameWarnings
from cypherguard.database.pipeline.preview import reversible
from cypherguard.database.pipeline.tenancy import Tenancy
from cypherguard.database.plan.planner import Planner
from cypherguard.database.results import Assessment
from cypherguard.database.steps import Access, Cap, Request, Steps, Target
from cypherguard.database.value_checks.asking import SECONDS_EACH, Rows, for_own_queries
from cypherguard.database.value_checks.checks import ValueChecks
from cypherguard.database.value_checks.profiles import Profiles
from cypherguard.errors import UsageError
from cypherguard.gate import Gate, QueryRejected, Report
from cypherguard.policy import Policy
from cypherguard.policy.config import PRESETS
from cypherguard.policy.scope import Tenant
from cypherguard.rules.base import Rule, checked_rules
from cypherguard.schema import GraphSchema

Parameters = Mapping[str, Any]
SchemaChoice = GraphSchema | Literal["live"] | None
LogChoice = QueryLog | str | os.PathLike[str] | None

_CHANGES = frozenset({"write", "schema", "admin"})
# After these findings a plan is impossible, or would tell of data that the caller may not see.
_UNPLANNABLE = frozenset({"syntax", "semantic", "access"})


@dataclass(frozen=True)
class Pipeline:
    """One schema and one policy. Copies made with `dataclasses.replace` share the caches and the log."""

    schema: SchemaChoice
    policy: Policy
    log: QueryLog | None
    planner: Planner
    live_schemas: LiveSchemas
    profiles: Profiles
    trusted: frozenset[str] = frozenset()
    rules: tuple[Rule, ...] = ()
    name_warnings: NameWarnings = field(default_factory=NameWarnings)
    tenancy: Tenancy = field(default_factory=Tenancy)
    mode: Mode = "enforce"
    known_queries: KnownQueries | None = None
    # False where long lists of numbers are left out of the rows before anyone reads them.
    counts_long_lists: bool = True
    always_truncates: bool = False
    check_values: bool | None = None  # None leaves it off, but for queries that a model writes

    def __post_init__(self) -> None:
        if not (isinstance(self.schema, GraphSchema) or self.schema in (None, "live")):
            raise UsageError('schema must be a GraphSchema, "live" or None; GraphSchema.load reads a file')
        if not isinstance(self.policy, Policy):
            raise UsageError(f"policy must be a Policy, not {type(self.policy).__name__}")
        if self.mode not in ("enforce", "observe"):
            raise UsageError(f'mode must be "enforce" or "observe", not {self.mode!r}')
        if self.mode == "observe" and self.has_access_rules:
            raise UsageError("Observe mode runs every query as it is, so it cannot be combined with access rules.")
        if not isinstance(self.check_values, bool | None):
            raise UsageError(f"check_values must be True or False, not {self.check_values!r}")
        if isinstance(self.schema, GraphSchema) and self.schema.profile and self.has_access_rules:
            object.__setattr__(self, "schema", self.schema.with_profile(None))  # it may be another tenant's

    @classmethod
    def create(
        cls,
        schema: SchemaChoice,
        policy: Policy | None,
        log: LogChoice,
        plan_ttl: float,
        schema_ttl: float,
        schema_timeout: float,
        trusted: Collection[str] = (),
        rules: Iterable[Rule] = (),
    ) -> Pipeline:
        if not (plan_ttl >= 0 and schema_ttl >= 0 and 0 < schema_timeout < math.inf):
            raise UsageError("plan_ttl and schema_ttl must not be negative, and schema_timeout must be positive")
        opened = log if log is None or isinstance(log, QueryLog) else QueryLog(log)
        policy = Policy() if policy is None else policy
        caches = Planner(plan_ttl), LiveSchemas(schema_ttl, schema_timeout), Profiles(schema_ttl)
        pipeline = cls(schema, policy, opened, *caches, frozenset(trusted), checked_rules(rules))
        if isinstance(schema, GraphSchema):
            pipeline.name_warnings.compare(policy, schema)
        return pipeline

    @property
    def has_access_rules(self) -> bool:
        return self.tenancy.applied(self.policy).has_access_rules

    @property
    def may_write(self) -> bool:
        """Whether a transaction must be able to write before its queries are known."""
        by_review = self.known_queries is not None and self.known_queries.may_write and not self.scope_bars_writes
        return self.mode == "observe" or by_review or self.policy_may_write

    def timeout(self, asked: float | None) -> float | None:
        """The caller may shorten the policy's timeout. To the server, 0 means none at all."""
        if self.mode == "observe":
            return asked
        return min(asked, self.policy.timeout) if asked and asked > 0 else self.policy.timeout

    def withholds(self, request: Request | None) -> bool:
        """Whether the server's own words must be kept from the caller."""
        return self.has_access_rules and not (request and request.origin == "trusted")

    @property
    def scope_bars_writes(self) -> bool:
        """A scope refuses every write, unless the policy lists some."""
        return bool(self.policy.scope or self.tenancy.pins) and not self.policy.writes

    @property
    def policy_may_write(self) -> bool:
        if self.scope_bars_writes:
            return False
        return self.policy.permits_writes or not _CHANGES.isdisjoint(self.policy.allow)

    def with_options(self, schema: SchemaChoice, policy: Policy | None) -> Pipeline:
        other = replace(self, schema=schema or self.schema, policy=policy or self.policy)
        if other.policy != self.policy:  # the known queries are exceptions to that one policy
            other = replace(other, known_queries=None)
        # A schema that is given here often comes from load_schema(), which has left the hidden names out.
        if schema is None and isinstance(self.schema, GraphSchema):
            self.name_warnings.compare(other.policy, self.schema)
        return other

    def live_schema(self, target: Target, refresh: bool = False) -> Steps[GraphSchema]:
        schema = yield from self.live_schemas.current(target, refresh)
        self.name_warnings.compare(self.policy, schema)
        return schema

    def known_schema(self, target: Target) -> GraphSchema | None:
        return self.live_schemas.last(target) if isinstance(self.schema, str) else self.schema

    def value_checks(self, target: Target, seconds: float | None = None) -> ValueChecks:
        """`seconds` is the most that each of their queries may take."""
        self.tenancy.require(self.policy)
        viewer = target, self.tenancy, self.policy.access_key, self.rules
        ask = partial(self._ask, target, seconds or SECONDS_EACH)
        return ValueChecks(self.profiles, viewer, self.tenancy.applied(self.policy), ask)

    def _ask(self, target: Target, seconds: float, cypher: str, parameters: Parameters) -> Steps[Rows | None]:
        """Run a profile's or a probe's query. It is judged like the caller's own, and is not logged."""
        own = replace(self, policy=for_own_queries(self.policy, seconds), check_values=False)
        try:
            request = yield from own.admit(Attempt(cypher, parameters, target))
            return (yield request._replace(origin="cypherguard")).rows
        except (QueryRejected, DatabaseError):
            return None

    def for_tenant(self, tenant: Tenant | None) -> Pipeline:
        return self if tenant is None else replace(self, tenancy=self.tenancy.bound(tenant, self.policy))

    def check(self, target: Target, cypher: str, parameters: Parameters | None) -> Report:
        if self.known(cypher, parameters):
            return self._known_report(cypher, self.known_schema(target), parameters)
        return _validated(self._gate(self.known_schema(target)), cypher, parameters)

    def known(self, cypher: str, parameters: Parameters | None) -> KnownQuery | None:
        match = self.known_queries and self.known_queries.match(cypher, parameters)
        return match.known if match else None

    def _known_report(self, cypher: str, schema: GraphSchema | None, parameters: Parameters | None) -> Report:
        """Only the access rules can refuse a known query, and they need it to be valid."""
        if not self.has_access_rules:
            return Report(cypher, ())
        policy = self.tenancy.applied(replace(self.policy, **PRESETS["application"]))
        report = _validated(Gate(schema, policy), cypher, parameters)
        return report.with_diagnostics(
            found for found in report.diagnostics if found.rule not in ("writes", "procedure")
        )

    def reviewed(
        self, target: Target, cypher: str, parameters: Parameters
    ) -> Steps[tuple[Assessment, str, Parameters]]:
        """As `_planned`, for a known query."""
        schema = (yield from self._schema(target)) if self.has_access_rules else None
        report = self._known_report(cypher, schema, parameters)
        if not (report.ok and self.has_access_rules):
            return Assessment(report), cypher, parameters
        parameters = {**parameters, **self.tenancy.parameters(self.policy)}
        try:
            running = yield from rewrite_for_access(report, schema, self.tenancy.applied(self.policy), parameters)
        except QueryRejected as refusal:
            return Assessment(refusal.report), cypher, parameters
        return Assessment(report), running.query, parameters

    def admit(self, attempt: Attempt) -> Steps[Request]:
        """How the query may run. Raises `QueryRejected` if it may not."""
        target, truncate = attempt.target, attempt.truncate
        self.tenancy.require(self.policy)
        policy, parameters = self.tenancy.applied(self.policy), attempt.parameters
        schema, report = yield from self._checked(target, attempt.query, parameters)
        cap = Cap(policy.max_rows, policy.max_bytes, truncate, self.counts_long_lists)
        if truncate and report.limit_errors:
            # A LIMIT of one more than we hand out tells whether the result was cut.
            cap = cap._replace(rows=min(policy.max_rows, policy.max_limit))
            gate = self._gate(schema)
            one_more = gate.with_policy(replace(gate.policy, max_limit=cap.rows + 1))
            limited = _validated(one_more, report.limited(cap.rows + 1), parameters)
            # A refusal speaks of the caller's own text and of the policy's own limit.
            mended = [each for each in report.limit_errors if each.fix]
            refusal = Report(report.query, [each for each in report.diagnostics if each not in mended])
            report = limited if limited.ok or refusal.ok else refusal
        report = reversible(report) if attempt.dry_run else report
        attempt.assessment = Assessment(report)
        report.raise_for_errors()
        assessment, text, given = yield from self._planned(target, report, schema, parameters)
        attempt.assessment = assessment
        assessment.report.raise_for_errors()
        access, most = self._access(assessment), policy.writes.max_changes if policy.writes else None
        return Request(text, given, policy.timeout, access, cap, policy.hidden_properties, "caller", most)

    def assess(self, target: Target, cypher: str, parameters: Parameters | None) -> Steps[Assessment]:
        self.tenancy.require(self.policy)
        if self.known(cypher, parameters):
            return (yield from self.reviewed(target, cypher, parameters or {}))[0]
        schema, report = yield from self._checked(target, cypher, parameters)
        if any(finding.rule in _UNPLANNABLE for finding in report.errors):
            return Assessment(report)
        return (yield from self._planned(target, report, schema, parameters or {}))[0]

    def _gate(self, schema: GraphSchema | None) -> Gate:
        return Gate(schema, self.tenancy.applied(self.policy, self.schema == "live"), self.rules)

    def _checked(
        self, target: Target, cypher: str, parameters: Parameters | None
    ) -> Steps[tuple[GraphSchema | None, Report]]:
        """The offline verdict. The graph may have grown, so a live schema is read again before it refuses."""
        before = self.known_schema(target)
        schema = yield from self._schema(target)
        report = _validated(self._gate(schema), cypher, parameters)
        is_doubted = not report.ok and schema is before and any(found.rule == "schema" for found in report.errors)
        if is_doubted and self.schema == "live" and self.live_schemas.may_recheck(target):
            schema = yield from self.live_schema(target, refresh=True)
            report = _validated(self._gate(schema), cypher, parameters)
        if self.check_values and schema and report.errors == report.limit_errors and "use" not in report.effects:
            checks = self.value_checks(target)
            return (
                yield from checks.checked(schema, report, lambda own: _validated(self._gate(own), cypher, parameters))
            )
        return schema, report

    def _schema(self, target: Target) -> Steps[GraphSchema | None]:
        if isinstance(self.schema, str):
            return (yield from self.live_schema(target))
        return self.schema

    def _planned(
        self, target: Target, report: Report, schema: GraphSchema | None, parameters: Parameters
    ) -> Steps[tuple[Assessment, str, Parameters]]:
        """The verdict on the caller's text, and the text and the parameters that were planned for it."""
        policy, running = self.tenancy.applied(self.policy), report
        if policy.has_access_rules:
            parameters = {**parameters, **self.tenancy.parameters(self.policy)}
            try:
                running = yield from rewrite_for_access(
                    report, schema and schema.with_profile(None), policy, parameters
                )
            except QueryRejected as refusal:
                return Assessment(refusal.report), report.query, parameters
        profile = policy.visible(schema).profile if schema and schema.profile else None
        findings, plan, work = yield from self.planner.judge(target, running, parameters, policy, profile)
        if findings := tuple(policy.graded(list(findings))):
            report = report.extended(findings if running is report else placed_in(report, findings))
        if plan and policy.has_access_rules:
            plan = without_details(plan)
        return Assessment(report, plan, work), running.query, parameters

    def _access(self, assessment: Assessment) -> Access:
        effects = assessment.report.effects
        # Only the server knows that a plug-in procedure writes.
        planned_write = assessment.plan is not None and assessment.plan.query_type != "r"
        if not self.policy_may_write or (_CHANGES.isdisjoint(effects) and not planned_write):
            return "read"
        return "batched" if "in-transactions" in effects else "write"


def _validated(gate: Gate, cypher: str, parameters: Parameters | None) -> Report:
    report, version = gate.validate(cypher, parameters), gate.policy.cypher_version
    if version and report.ok and report.tree and report.tree.version is None:
        # The text was read in one version only, and the server's default may be the other.
        report = gate.validate(f"CYPHER {version} {cypher}", parameters)
    return without_reserved(report, gate.policy, parameters)
