"""The probes for one empty result, within their shared budget."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from cypherguard.database.steps import Steps
from cypherguard.database.value_checks.asking import Ask, Rows, match_all
from cypherguard.database.value_checks.relaxing import Stage
from cypherguard.rules.logic.values import Search
from cypherguard.schema import GraphSchema
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name

MOST_PROBES, MOST_SECONDS = 12, 3.0
_MOST_STRINGS, _LONGEST_STRING = 2_000, 200
_MOST_ROWS = 10_000
_MOST_LISTED = 13


class Strings(NamedTuple):
    """Stored strings among which a near miss may be. `is_absent` means that no owner at all has what was sought."""

    values: list[str]
    is_absent: bool
    is_whole: bool = False


class Spread(NamedTuple):
    """The values of an expression in the rows of a stage."""

    present: int
    least: Any
    most: Any
    values: list[Any]
    sampled: bool


class Probes:
    """Each answer is None if its probe was refused or failed, or if the budget is spent."""

    def __init__(
        self, ask: Ask, statement: n.Statement, parameters: Mapping[str, Any], labelled_by: GraphSchema | None
    ) -> None:
        self._labelled_by = labelled_by
        self._ask, self._statement, self._parameters = ask, statement.replace(mode=None), parameters
        self._left, self._deadline = MOST_PROBES, time.monotonic() + MOST_SECONDS
        self._answers: dict[tuple[str, str], Rows | None] = {}

    @property
    def are_spent(self) -> bool:
        return not self._left or time.monotonic() > self._deadline

    def _rows(self, text: str, parameters: Mapping[str, Any], key: str = "") -> Steps[Rows | None]:
        if (text, key) not in self._answers and not self.are_spent:
            self._left -= 1
            self._answers[text, key] = yield from self._ask(text, parameters)
        return self._answers.get((text, key))

    def _after(self, stage: Stage, ending: str) -> Steps[Rows | None]:
        text = self._statement.replace(query=n.SingleQuery(stage.clauses)).to_cypher()
        return (yield from self._rows(f"{text} {ending}", self._parameters))

    def is_empty(self, stage: Stage) -> Steps[bool | None]:
        rows = yield from self._after(stage, "RETURN 1 AS found LIMIT 1")
        return None if rows is None else not rows

    def spread(self, stage: Stage, subject: n.Expression) -> Steps[Spread | None]:
        rows = yield from self._after(
            stage,
            f"WITH {subject.to_cypher()} AS probed LIMIT {_MOST_ROWS + 1} "
            "RETURN count(*) AS seen, count(probed) AS present, min(probed) AS least, max(probed) AS most, "
            f"collect(DISTINCT probed)[..{_MOST_LISTED}] AS values",
        )
        if not rows:
            return None
        return Spread(*(rows[0][key] for key in Spread._fields[:-1]), rows[0]["seen"] > _MOST_ROWS)  # type: ignore[call-arg]

    def strings(self, search: Search) -> Steps[Strings | None]:
        """All of a property's strings where they are few. Otherwise those that share a half with the sought one."""
        sample = yield from self._strings(search, "true", "")
        if sample is None or any(map(search.finds, sample)):
            return None if sample is None else Strings(sample, False)
        if len(sample) <= _MOST_STRINGS and all(len(value) <= _LONGEST_STRING for value in sample):
            return Strings(sample, True, True)
        operator = search.operator if search.operator in ("CONTAINS", "STARTS WITH", "ENDS WITH") else "="
        test = f"toLower(value) {operator} toLower($text)" if search.ignores_case else f"value {operator} $text"
        if (same := (yield from self._strings(search, test, search.text))) != []:
            return None if same is None else Strings(same, False)
        # One slip leaves one half whole. Where that scan costs too much, an index may still serve a prefix.
        halves = (
            "toLower(value) CONTAINS left($text, size($text) / 2) OR toLower(value) CONTAINS right($text, "
            "size($text) / 2)"
        )
        like = yield from self._strings(search, halves, search.text.lower())
        if like is None:
            like = yield from self._strings(
                search, "value STARTS WITH $text", search.text.capitalize()[: max(len(search.text) // 2, 3)]
            )
        return Strings([*(like or ()), *sample], True)

    def _strings(self, search: Search, condition: str, text: str) -> Steps[list[str] | None]:
        match = match_all(search.column.is_node, search.column.owner, self._labelled_by)
        value = f"e.{quote_name(search.column.key)}"
        query = (
            f"{match} WHERE {value} IS :: STRING NOT NULL AND ({condition.replace('value', value)}) "
            f"RETURN left({value}, {_LONGEST_STRING + 1}) AS value LIMIT {_MOST_STRINGS + 1}"
        )
        rows = yield from self._rows(query, {"text": text} if text else {}, text)
        return None if rows is None else [row["value"] for row in rows]
