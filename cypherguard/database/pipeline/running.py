"""Run a query as the pipeline decides, or only observe it, and log what happened."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import NoReturn

from cypherguard.database.changes import Changes
from cypherguard.database.errors import QueryFailed
from cypherguard.database.log.attempt import Attempt
from cypherguard.database.log.recording import recorded
from cypherguard.database.pipeline.access import hide_rewrite
from cypherguard.database.pipeline.decisions import Parameters, Pipeline
from cypherguard.database.pipeline.preview import with_cap_warning
from cypherguard.database.results import Assessment
from cypherguard.database.steps import Access, Cap, Reply, Request, Steps, Target
from cypherguard.database.value_checks.explaining import is_nothing
from cypherguard.gate import Gate, QueryRejected, Report
from cypherguard.policy import Policy


def run_query(
    pipeline: Pipeline,
    target: Target,
    cypher: str,
    parameters: Parameters | None,
    truncate: bool = False,
    request_id: str | None = None,
    dry_run: bool = False,
) -> Steps[tuple[Assessment, Reply]]:
    """Judge a query, run it if it passes or is only observed, and log it either way."""
    if not isinstance(cypher, str) or not (parameters is None or isinstance(parameters, Mapping)):
        raise TypeError("a query must be a str, and its parameters a mapping or None")
    mode, tenant = "enforce" if dry_run else pipeline.mode, pipeline.tenancy.tenant
    attempt = Attempt(cypher, dict(parameters or {}), target, tenant, mode, request_id, truncate, dry_run)
    with recorded(pipeline.log, attempt):
        reply = yield from (_observe(pipeline, attempt) if mode == "observe" else _enforce(pipeline, attempt))
        if reply:
            attempt.changes = Changes.of(reply.summary.counters)
    assessment = attempt.assessment or Assessment(Report(cypher, ()))
    if dry_run:
        return replace(assessment, report=with_cap_warning(assessment.report, attempt.changes, pipeline.policy)), reply
    if attempt.changes:
        pipeline.profiles.note_write()
    if attempt.changes and pipeline.schema == "live" and _is_beyond_schema(pipeline, attempt):
        pipeline.live_schemas.expire(target)
    known = attempt.admitted_as == "known" and pipeline.known(cypher, parameters)
    # An index changes every plan.
    if not attempt.gate_error and "schema" in (known or assessment.report).effects:
        pipeline.planner.forget()
        pipeline.live_schemas.expire(target)
    return assessment, reply


def _is_beyond_schema(pipeline: Pipeline, attempt: Attempt) -> bool:
    """Whether a write names what the live schema lacks. If so, it has probably just added that."""
    strict = Policy(read_only=False, cypher_version=pipeline.policy.cypher_version)
    report = Gate(pipeline.known_schema(attempt.target), strict).validate(attempt.query, attempt.parameters)
    return any(found.rule == "schema" for found in report.errors)


def refuse(pipeline: Pipeline, target: Target, report: Report) -> NoReturn:
    """Log and raise a refusal that was decided before the query came here."""
    attempt = Attempt(report.query, {}, target, pipeline.tenancy.tenant, assessment=Assessment(report))
    with recorded(pipeline.log, attempt):
        raise QueryRejected(report)


def _enforce(pipeline: Pipeline, attempt: Attempt) -> Steps[Reply]:
    request = yield from _request(pipeline, attempt)
    try:
        reply = yield request
    except QueryFailed as error:  # a warning often says what to mend more clearly than the server does
        warnings = attempt.assessment.report.warnings if attempt.assessment else ()
        if causes := [found for found in warnings if found.code == "mismatched-types"]:
            error.args = (f"{error}\n{Report(attempt.query, causes).feedback()}",)
        raise
    if pipeline.withholds(request):
        hide_rewrite(reply.summary, attempt.query, attempt.parameters)
    attempt.rows, attempt.truncated = len(reply.rows), reply.truncated
    assessment = None if attempt.admitted_as else attempt.assessment
    if pipeline.check_values and assessment and (assessment.report.diagnostics or is_nothing(reply.rows)):
        checks, schema = pipeline.value_checks(attempt.target), pipeline.known_schema(attempt.target)
        report = yield from checks.explained(schema, assessment.report, attempt.parameters, reply.rows)
        attempt.assessment = replace(assessment, report=report)
    return reply


def _observe(pipeline: Pipeline, attempt: Attempt) -> Steps[Reply]:
    cap = None
    try:
        cap = (yield from _request(pipeline, attempt)).cap
    except QueryRejected:
        pass
    except Exception as error:
        attempt.gate_error = type(error).__name__
    asked = Cap(pipeline.policy.max_rows, sys.maxsize, truncate=True) if attempt.truncate else None
    reply = yield Request(attempt.query, attempt.parameters, None, "batched", asked, origin="observed")
    if reply:
        attempt.rows, attempt.truncated = len(reply.rows), reply.truncated
        attempt.over_cap = bool(cap and not asked and (attempt.rows > cap.rows or reply.size > cap.bytes))
    return reply


def _request(pipeline: Pipeline, attempt: Attempt) -> Steps[Request]:
    """How the query may run. Raises `QueryRejected` if it may not."""
    policy = pipeline.policy
    if attempt.dry_run:
        request = yield from pipeline.admit(attempt)
        return request._replace(access="read" if request.access == "read" else "dry-run", max_changes=None)
    if attempt.query in pipeline.trusted:
        attempt.admitted_as = "trusted"
        access: Access = "batched" if pipeline.policy_may_write else "read"
        hidden = policy.hidden_properties
        return Request(attempt.query, attempt.parameters, policy.timeout, access, None, hidden, "trusted")
    if known := pipeline.known(attempt.query, attempt.parameters):
        attempt.admitted_as = "known"
        attempt.assessment, text, given = yield from pipeline.reviewed(
            attempt.target, attempt.query, attempt.parameters
        )
        attempt.assessment.report.raise_for_errors()
        access = "batched" if known.may_write and not pipeline.scope_bars_writes else "read"
        cap = Cap(policy.max_rows, policy.max_bytes, True, pipeline.counts_long_lists) if attempt.truncate else None
        return Request(text, given, policy.timeout, access, cap, policy.hidden_properties, "caller")
    return (yield from pipeline.admit(attempt))
