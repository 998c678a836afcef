"""A span and metrics for each query, under OpenTelemetry's conventions for database clients."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from cypherguard import __version__
from cypherguard.database.cache import cached_by_text
from cypherguard.database.known.shapes import fingerprint, trees_of, without_literals
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from cypherguard.database.log.attempt import Attempt

_SECONDS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10)
_ROWS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)


@cache
def telemetry() -> Telemetry | None:
    """None without the `opentelemetry-api` package, or with one that is older than 1.30."""
    try:
        return Telemetry()
    except (ImportError, TypeError):
        return None


class Telemetry:
    """Reports to the global providers, also to those that are set later."""

    def __init__(self) -> None:
        from opentelemetry import metrics, trace

        self._trace, self._tracer = trace, trace.get_tracer("cypherguard", __version__)
        meter = metrics.get_meter("cypherguard", __version__)
        self._duration = meter.create_histogram(
            "db.client.operation.duration",
            "s",
            "Duration of database client operations.",
            explicit_bucket_boundaries_advisory=_SECONDS,
        )
        self._rows = meter.create_histogram(
            "db.client.response.returned_rows",
            "{row}",
            "The actual number of records returned by the database operation.",
            explicit_bucket_boundaries_advisory=_ROWS,
        )
        self._findings = meter.create_counter("cypherguard.findings", "{finding}", "Queries with a finding, by code.")

    def start(self, attempt: Attempt) -> Span:
        name, kind = attempt.target.database or "neo4j", self._trace.SpanKind.CLIENT
        return self._tracer.start_span(name, kind=kind, attributes=_known_at_start(attempt))

    def finish(self, span: Span, attempt: Attempt) -> None:
        common = _known_at_start(attempt) | {"cypherguard.verdict": attempt.verdict}
        if error := attempt.error:
            code = getattr(error, "code", None)
            common |= _given({"error.type": code or type(error).__name__, "db.response.status_code": code})
            span.set_status(self._trace.StatusCode.ERROR)  # without the message, in which the server quotes values
        findings = attempt.assessment.report.diagnostics if attempt.assessment else ()
        codes = list(dict.fromkeys(finding.code for finding in findings))
        self._duration.record(attempt.seconds, common)
        if attempt.rows is not None:
            self._rows.record(attempt.rows, common)
        for code in codes:
            self._findings.add(1, common | {"cypherguard.code": code})
        if span.is_recording():
            details = {
                "db.query.text": _sanitized(attempt.query),
                "db.response.returned_rows": attempt.rows,
                "cypherguard.fingerprint": fingerprint(attempt.query) if _sanitized(attempt.query) else None,
                "cypherguard.codes": codes or None,
                "cypherguard.request_id": attempt.request_id,
            }
            span.set_attributes(common | _given(details))
        span.end()


def _known_at_start(attempt: Attempt) -> dict[str, Any]:
    return _given(
        {"db.system.name": "neo4j", "db.namespace": attempt.target.database, "cypherguard.mode": attempt.mode}
    )


def _given(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if value is not None}


@cached_by_text
def _sanitized(text: str) -> str | None:
    """The text with no literal in it. There is none for an administration command, which can hold a password."""
    trees = trees_of(text)
    if not trees or any(isinstance(node, n.AdminCommand) for node in walk(trees[0])):
        return None
    return without_literals(trees[0]).to_cypher()
