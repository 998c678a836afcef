"""What each kind of operator does with its rows. One that is not listed counts in full and streams."""

from __future__ import annotations

from dataclasses import replace

from cypherguard.database.plan.tree import Plan


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


AGGREGATIONS = _names("EagerAggregation OrderedAggregation")
SORTS = _names("Sort Top PartialSort PartialTop")
HASH_JOINS = _names("NodeHashJoin ValueHashJoin NodeLeftOuterHashJoin NodeRightOuterHashJoin")
UNIONS = _names("Union OrderedUnion AssertSameNode AssertSameRelationship")
LIMITS = _names("Limit ExhaustiveLimit Top PartialTop")
DISTINCTS = _names("Distinct OrderedDistinct")

# These read all of their input before they give a row, so a LIMIT above them saves nothing below.
EAGER = _names("EagerAggregation Sort Top Eager ExhaustiveLimit EmptyResult")

# These only look at rows that another operator made, and those rows are counted once, there.
PASSING = (AGGREGATIONS | SORTS | UNIONS | LIMITS | DISTINCTS | EAGER) | _names(
    "ProduceResults Projection CacheProperties Filter Skip Argument ArgumentTracker Optional Anti PreserveOrder"
)

_WRITING_PREFIXES = ("Create", "Delete", "DetachDelete", "Set", "Remove", "Drop", "Alter", "DoNothingIf")
_WRITING = _names("Merge MergeInto MergeUniqueNode FusedMerge LockingMerge LockNodes Foreach AdministrationCommand")
_DROPPING = DISTINCTS | HASH_JOINS | _names("Anti TriadicSelection TriadicFilter ShortestPath StatefulShortestPath")

# The effect that `Policy.allow` must name for an operator to pass.
NEEDS_ALLOWING = {"LoadCSV": "load-csv", "TerminateTransactions": "terminate"}


def kind(operator: Plan) -> str:
    """The name without its mode or its parallel form: `Expand` for `Expand(All)`."""
    return operator.operator.partition("(")[0].removeprefix("Partitioned")


def writes(operator: Plan) -> bool:
    return kind(operator) in _WRITING or operator.operator.startswith(_WRITING_PREFIXES)


def tests_existence(operator: Plan) -> bool:
    """Whether the right side runs once for each row of the left, and only until it has found one."""
    return kind(operator).endswith("SemiApply")


def runs_right_per_row(operator: Plan) -> bool:
    return len(operator.children) == 2 and kind(operator) not in HASH_JOINS | UNIONS


def completed(operator: Plan, runs: float = 1) -> Plan:
    """The plan with the `Argument` leaves that the server leaves out where they hold no variable."""
    if not operator.children and kind(operator) in (PASSING | {"Unwind"}) - {"Argument"}:
        return replace(operator, children=(Plan("Argument", runs),))
    right = operator.children[0].estimated_rows if runs_right_per_row(operator) else runs
    children = (completed(child, right if place else runs) for place, child in enumerate(operator.children))
    return replace(operator, children=tuple(children))


def passes_rows_on(operator: Plan) -> bool:
    return kind(operator) in PASSING or kind(operator).endswith("Apply")


def may_drop_rows(operator: Plan) -> bool:
    """Whether the planner can only guess how many rows get through. `Filter` depends on its details."""
    name = kind(operator)
    if name.endswith(("Expand", "Repeat")) and "Into" in operator.operator:
        return name != "OptionalExpand"
    return name in _DROPPING or (tests_existence(operator) and not name.startswith("Let"))
