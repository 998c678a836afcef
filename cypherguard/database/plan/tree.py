"""A query plan as a typed tree."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from cypherguard.errors import UsageError

FORMAT_VERSION = 1


class PlanCost(NamedTuple):
    """The plain sum of a plan's row estimates, and the names of its operators."""

    estimated_rows: float
    operators: frozenset[str]


@dataclass(frozen=True)
class Plan:
    """One operator and those that feed it. Only the root has a `query_type`: `r`, `w`, `rw` or `s`."""

    operator: str
    estimated_rows: float = 0.0
    details: str = ""
    identifiers: tuple[str, ...] = ()
    children: tuple[Plan, ...] = ()
    query_type: str | None = None
    is_estimated: bool = True  # False if the server gave no `estimated_rows`

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], query_type: str | None = None) -> Plan:
        """Read the driver's `summary.plan` or `summary.profile`, or what `to_dict` gave."""
        if not isinstance(data, Mapping) or not isinstance(data.get("operatorType"), str):
            raise UsageError("not a query plan: each operator must be an object with an operatorType")
        if data.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise UsageError(f"the plan is in format {data['version']!r}, which needs a later cypherguard")
        try:
            arguments = data.get("args") or data.get("arguments") or {}
            return cls(
                operator=data["operatorType"].partition("@")[0],  # the rest names the database
                estimated_rows=float(arguments.get("EstimatedRows", 0)),
                details=str(arguments.get("Details", "")),
                identifiers=tuple(data.get("identifiers", ())),
                children=tuple(map(cls.from_dict, data.get("children", ()))),
                query_type=query_type or data.get("queryType"),
                is_estimated="EstimatedRows" in arguments,
            )
        except (AttributeError, TypeError) as error:
            raise UsageError(f"not a query plan: {data['operatorType']} is malformed") from error

    @classmethod
    def from_json(cls, text: str | bytes) -> Plan:
        return cls.from_dict(json.loads(text))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Plan:
        with open(path, "rb") as file:
            content = file.read()
        try:
            return cls.from_json(content)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        """The driver's form, with a format version and the query type at the root."""
        return {"version": FORMAT_VERSION, "queryType": self.query_type, **self._operator_dict()}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def walk(self) -> Iterator[Plan]:
        """This operator and all below it, parents first."""
        pending = [self]
        while pending:
            yield (operator := pending.pop())
            pending += reversed(operator.children)

    @cached_property
    def cost(self) -> PlanCost:
        operators = list(self.walk())
        return PlanCost(sum(each.estimated_rows for each in operators), frozenset(each.operator for each in operators))

    def __str__(self) -> str:
        """A tree with one operator a line: its name, its estimated rows and its details."""
        lines = [(name, rounded(each.estimated_rows), each.details) for name, each in self._branches("", "")]
        left, right = (max(len(line[column]) for line in lines) for column in (0, 1))
        return "\n".join(
            f"{name:{left}}  {rows:>{right}}  {' '.join(details.split())}".rstrip() for name, rows, details in lines
        )

    def _branches(self, first: str, rest: str) -> Iterator[tuple[str, Plan]]:
        yield first + self.operator, self
        for child in self.children[:-1]:
            yield from child._branches(rest + "├─ ", rest + "│  ")
        for child in self.children[-1:]:
            yield from child._branches(rest + "└─ ", rest + "   ")

    def _operator_dict(self) -> dict[str, Any]:
        return {
            "operatorType": self.operator,
            "identifiers": list(self.identifiers),
            "args": ({"EstimatedRows": self.estimated_rows} if self.is_estimated else {}) | {"Details": self.details},
            "children": [child._operator_dict() for child in self.children],
        }


def rounded(rows: float) -> str:
    return f"{rows:,.0f}" if rows < 1e12 else f"{rows:.1e}"
