"""What `check_values` adds to the way of a query, for one viewer."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from cypherguard.database.steps import Steps
from cypherguard.database.value_checks.asking import Ask, Rows
from cypherguard.database.value_checks.explaining import is_nothing, why_empty
from cypherguard.database.value_checks.profiles import Profiles, subjects_of, with_parts
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import Report
from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema
from cypherguard.schema.outline import NODES, RELATIONSHIPS, outline_of
from cypherguard.schema.relevance import ranked
from cypherguard.syntax import nodes as n

_log = logging.getLogger("cypherguard")

_SECONDS_PER_REQUEST = 2.0
_CLAIM_ABSENCE = ("near-miss", "unknown-value")
_MOST_NAMES = 20  # for one query or one prompt


class ValueChecks(NamedTuple):
    """`viewer` tells apart all who may see different data. `ask` sends a query as that viewer."""

    profiles: Profiles
    viewer: Hashable
    policy: Policy
    ask: Ask

    def profiled(
        self,
        schema: GraphSchema,
        labels: Iterable[str],
        types: Iterable[str],
        seconds: float | None = None,
        recent: bool = False,
    ) -> Steps[GraphSchema]:
        subjects = subjects_of(
            self.policy.visible(schema), tuple(labels), tuple(types), bool(self.policy.hidden_labels)
        )
        parts = yield from self.profiles.read(self.viewer, subjects, self.ask, seconds or _SECONDS_PER_REQUEST, recent)
        return with_parts(schema, parts, self.policy.access_key) if parts else schema

    def for_question(self, schema: GraphSchema, question: str | None) -> Steps[GraphSchema]:
        """With the profile of a small schema, or of the part of a large one that the question is about."""
        outline = outline_of(self.policy.visible(schema))
        is_small = len(outline.links) <= _MOST_NAMES
        items = outline.links if is_small else ranked(outline, question) if question else ()
        owners = list(islice((item for item in items if item in outline.links), _MOST_NAMES))
        labels, types = (sorted({item.key for item in owners if item.section == at}) for at in (NODES, RELATIONSHIPS))
        return (yield from self.profiled(schema, labels, types))

    def checked(
        self, schema: GraphSchema, report: Report, validate: Callable[[GraphSchema], Report]
    ) -> Steps[tuple[GraphSchema, Report]]:
        """The schema with the profile that the query needs, and the report under that."""
        labels, types = sorted(report.labels)[:_MOST_NAMES], sorted(report.relationship_types)[:_MOST_NAMES]
        profiled = yield from self.profiled(schema, labels, types)
        report = validate(profiled)
        if any(found.code in _CLAIM_ABSENCE for found in report.diagnostics):  # it may have been stored since
            profiled = yield from self.profiled(schema, labels, types, recent=True)
            report = validate(profiled)
        return profiled, report

    def explained(
        self, schema: GraphSchema | None, report: Report, parameters: Mapping[str, Any], rows: Rows
    ) -> Steps[Report]:
        """The report on a query that has given `rows`: without what they disprove, and with the reason for none."""
        if report.diagnostics:
            report = report.with_diagnostics(
                each for each in report.diagnostics if not _is_disproved(each, report, rows)
            )
        if not is_nothing(rows) or report.effects != {"read"}:
            return report
        try:
            found = yield from why_empty(self.ask, report, schema, self.policy, parameters, bool(rows))
        except Exception as error:  # the query has run, and its result counts for more than the reason
            _log.warning("An empty result could not be explained: %s", type(error).__name__)
            return report
        # The query has run, so a severity of "error" can no longer refuse it.
        return report.extended(each for each in found if self.policy.severity.get(each.code) != "off")


def _is_disproved(found: Diagnostic, report: Report, rows: Rows) -> bool:
    """Whether nulls were to come first in a column that has a value in the first row."""
    if found.code != "nulls-first" or not rows:
        return found.code == "nulls-first"
    facts = report.readings[0]
    match facts.tree.query:
        case n.SingleQuery([*_, n.Return(order_by=[key, *_], skip=None) as last]) if key.start == found.span.start:
            sorted_by = facts.definitions.get(id(key.expression))
            columns = facts.columns[id(last)].values()
            return any(
                rows[0].get(column.name) is not None
                for column in columns
                if column is sorted_by or getattr(column.syntax, "expression", None) == key.expression
            )
    return False
