"""The steps of every query, for every client: validate, rewrite for access, plan, run within bounds, and log."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn

from cypherguard.database.inspection.live_schemas import LiveSchemas
from cypherguard.database.log.writer import Attempt, QueryLog, recorded
from cypherguard.database.pipeline.access import (
    hide_rewrite,
    placed_in,
    rewrite_for_access,
    without_details,
    without_reserved,
)
from cypherguard.database.pipeline.policy_names import NameWarnings
from cypherguard.database.pipeline.tenancy import Tenancy
from cypherguard.database.plan.planner import Planner
from cypherguard.database.results import Assessment
from cypherguard.database.steps import Access, Cap, Reply, Request, Steps, Target
from cypherguard.errors import UsageError
from cypherguard.gate import Gate, QueryRejected, Report
from cypherguard.policy import Policy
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
    trusted: frozenset[str] = frozenset()
    rules: tuple[Rule, ...] = ()
    name_warnings: NameWarnings = field(default_factory=NameWarnings)
    tenancy: Tenancy = field(default_factory=Tenancy)

    def __post_init__(self) -> None:
        if not (isinstance(self.schema, GraphSchema) or self.schema in (None, "live")):
            raise UsageError('schema must be a GraphSchema, "live" or None; GraphSchema.load reads a file')
        if not isinstance(self.policy, Policy):
            raise UsageError(f"policy must be a Policy, not {type(self.policy).__name__}")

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
        live_schemas = LiveSchemas(schema_ttl, schema_timeout)
        pipeline = cls(
            schema, policy, opened, Planner(plan_ttl), live_schemas, frozenset(trusted), checked_rules(rules)
        )
        if isinstance(schema, GraphSchema):
            pipeline.name_warnings.compare(policy, schema)
        return pipeline

    @property
    def has_access_rules(self) -> bool:
        return self.tenancy.applied(self.policy).has_access_rules

    @property
    def may_write(self) -> bool:
        if self.policy.scope or self.tenancy.pins:
            return False
        return not (self.policy.read_only and _CHANGES.isdisjoint(self.policy.allow))

    def with_options(self, schema: SchemaChoice, policy: Policy | None) -> Pipeline:
        other = replace(self, schema=schema or self.schema, policy=policy or self.policy)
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

    def for_tenant(self, tenant: Tenant | None) -> Pipeline:
        return self if tenant is None else replace(self, tenancy=self.tenancy.bound(tenant, self.policy))

    def check(self, target: Target, cypher: str, parameters: Parameters | None) -> Report:
        return _validated(self._gate(self.known_schema(target)), cypher, parameters)

    def run(
        self, target: Target, cypher: str, parameters: Parameters | None, truncate: bool = False
    ) -> Steps[tuple[Assessment | None, Reply]]:
        """Judge a query, run it if it passes, and log it either way. A trusted text has no assessment."""
        with recorded(self.log, attempt := _attempt(target, cypher, parameters)):
            if cypher in self.trusted:
                attempt.trusted, policy = True, self.policy
                access: Access = "batched" if self.may_write else "read"
                hidden = policy.hidden_properties
                reply = yield Request(cypher, attempt.parameters, policy.timeout, access, None, hidden, "trusted")
            else:
                reply = yield (yield from self._admit(target, attempt, truncate))
                if self.has_access_rules:
                    hide_rewrite(reply.summary, cypher, attempt.parameters)
            attempt.rows, attempt.truncated = len(reply.rows), reply.truncated
        if attempt.assessment and "schema" in attempt.assessment.report.effects:  # an index changes every plan
            self.planner.forget()
            self.live_schemas.expire(target)
        return attempt.assessment, reply

    def refuse(self, target: Target, report: Report) -> NoReturn:
        """Log and raise a refusal that was decided before the query came here."""
        with recorded(self.log, Attempt(report.query, {}, target.database, Assessment(report))):
            raise QueryRejected(report)

    def _admit(self, target: Target, attempt: Attempt, truncate: bool) -> Steps[Request]:
        """How the query may run. Raises `QueryRejected` if it may not."""
        self.tenancy.require(self.policy)
        policy, parameters = self.tenancy.applied(self.policy), attempt.parameters
        schema = yield from self._schema(target)
        report = _validated(gate := self._gate(schema), attempt.query, parameters)
        cap = Cap(policy.max_rows, policy.max_bytes, truncate)
        if truncate and report.limit_errors:
            # A LIMIT of one more than we hand out tells whether the result was cut.
            cap = cap._replace(rows=min(policy.max_rows, policy.max_limit))
            one_more = replace(policy, max_limit=cap.rows + 1)
            report = _validated(gate.with_policy(one_more), report.limited(cap.rows + 1), parameters)
        attempt.assessment = Assessment(report)
        report.raise_for_errors()
        assessment, text, given = yield from self._planned(target, report, schema, parameters)
        attempt.assessment = assessment
        assessment.report.raise_for_errors()
        access = self._access(assessment)
        return Request(text, given, policy.timeout, access, cap, policy.hidden_properties, "caller")

    def assess(self, target: Target, cypher: str, parameters: Parameters | None) -> Steps[Assessment]:
        self.tenancy.require(self.policy)
        schema = yield from self._schema(target)
        report = _validated(self._gate(schema), cypher, parameters)
        if any(finding.rule in _UNPLANNABLE for finding in report.errors):
            return Assessment(report)
        return (yield from self._planned(target, report, schema, parameters or {}))[0]

    def _gate(self, schema: GraphSchema | None) -> Gate:
        return Gate(schema, self.tenancy.applied(self.policy), self.rules)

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
                running = yield from rewrite_for_access(report, schema, policy, parameters)
            except QueryRejected as refusal:
                return Assessment(refusal.report), report.query, parameters
        findings, plan, work = yield from self.planner.judge(target, running, parameters, policy)
        if findings := tuple(policy.graded(list(findings))):
            report = report.extended(findings if running is report else placed_in(report, findings))
        if plan and policy.has_access_rules:
            plan = without_details(plan)
        return Assessment(report, plan, work), running.query, parameters

    def _access(self, assessment: Assessment) -> Access:
        effects = assessment.report.effects
        # Only the server knows that a plug-in procedure writes.
        planned_write = assessment.plan is not None and assessment.plan.query_type != "r"
        if not self.may_write or (_CHANGES.isdisjoint(effects) and not planned_write):
            return "read"
        return "batched" if "in-transactions" in effects else "write"


def _attempt(target: Target, cypher: str, parameters: Parameters | None) -> Attempt:
    if not isinstance(cypher, str) or not (parameters is None or isinstance(parameters, Mapping)):
        raise TypeError("a query must be a str, and its parameters a mapping or None")
    return Attempt(cypher, dict(parameters or {}), target.database)


def _validated(gate: Gate, cypher: str, parameters: Parameters | None) -> Report:
    report, version = gate.validate(cypher, parameters), gate.policy.cypher_version
    if version and report.ok and report.tree and report.tree.version is None:
        # The text was read in one version only, and the server's default may be the other.
        report = gate.validate(f"CYPHER {version} {cypher}", parameters)
    return without_reserved(report, gate.policy, parameters)
