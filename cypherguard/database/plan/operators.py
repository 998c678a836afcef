"""What each kind of operator does with its rows. One that is not known makes the cost unknown."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

from cypherguard.database.plan import details
from cypherguard.database.plan.tree import Plan


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


AGGREGATIONS = _names("EagerAggregation OrderedAggregation")
SORTS = _names("Sort Top Top1WithTies PartialSort PartialTop")
HASH_JOINS = _names("NodeHashJoin ValueHashJoin ValueMergeJoin NodeLeftOuterHashJoin NodeRightOuterHashJoin")
UNIONS = _names("Union OrderedUnion AssertSameNode AssertSameRelationship")
LIMITS = _names("Limit ExhaustiveLimit Top PartialTop")
DISTINCTS = _names("Distinct OrderedDistinct")

# These read all of their input before they give a row, so a LIMIT above them saves nothing below.
EAGER = _names("EagerAggregation Sort Top Top1WithTies Eager ExhaustiveLimit EmptyResult")

# These only look at rows that another operator made, and those rows are counted once, there.
PASSING = (AGGREGATIONS | SORTS | UNIONS | LIMITS | DISTINCTS | EAGER) | _names(
    "ProduceResults Projection CacheProperties Filter Skip Argument ArgumentTracker Optional Anti PreserveOrder "
    "NonFuseable NullifyMetadata RepeatOptions RemoteBatchProperties RemoteBatchPropertiesWithFilter"
)

_WRITING_PREFIXES = ("Create", "Delete", "DetachDelete", "Set", "Remove", "Drop", "Alter", "DoNothingIf")
_WRITING = _names("Merge MergeInto MergeUniqueNode FusedMerge LockingMerge LockNodes Foreach AdministrationCommand")
_DROPPING = (DISTINCTS | HASH_JOINS) | _names(
    "Anti TriadicSelection TriadicFilter ShortestPath StatefulShortestPath PathPropagatingBFS BidirectionalRepeat "
    "ProjectEndpoints Top1WithTies RemoteBatchPropertiesWithFilter"
)

_LOOKUPS = _names(
    "IndexScan IndexSeek IndexSeekByRange UniqueIndexSeek UniqueIndexSeekByRange IndexContainsScan IndexEndsWithScan "
    "ByIdSeek ByElementIdSeek VectorIndexSearch FulltextIndexSearch"
)
_RELATIONSHIP_SCANS = _names(
    "AllRelationshipsScan RelationshipTypeScan RelationshipTypesScan UnionRelationshipTypesScan"
)
# These count in full, and hand on each row as they make it.
_STREAMING = _names(
    "AllNodesScan NodeByLabelScan IntersectionNodeByLabelsScan SubtractionNodeByLabelsScan UnionNodeByLabelsScan "
    "DynamicLabelNodeLookup DynamicDirectedRelationshipTypeLookup DynamicUndirectedRelationshipTypeLookup "
    "MultiNodeIndexSeek AssertingMultiNodeIndexSeek AssertingMultiRelationshipIndexSeek "
    "NodeCountFromCountStore RelationshipCountFromCountStore Expand OptionalExpand VarLengthExpand Repeat Unwind "
    "CartesianProduct Apply SemiApply AntiSemiApply LetSemiApply LetAntiSemiApply SelectOrSemiApply "
    "SelectOrAntiSemiApply LetSelectOrSemiApply LetSelectOrAntiSemiApply ConditionalApply AntiConditionalApply "
    "RollUpApply TransactionApply TransactionForeach SubqueryForeach TriadicBuild ProcedureCall LoadCSV EmptyRow Input "
    "Error TerminateTransactions"
) | {
    *(f"Node{lookup}" for lookup in _LOOKUPS),
    *map("".join, product(("Directed", "Undirected"), _RELATIONSHIP_SCANS)),
    *map("".join, product(("DirectedRelationship", "UndirectedRelationship"), _LOOKUPS)),
}
_KNOWN = PASSING | _WRITING | _DROPPING | _STREAMING

# The effect that `Policy.allow` must name for an operator to pass.
NEEDS_ALLOWING = {"LoadCSV": "load-csv", "TerminateTransactions": "terminate"}


def kind(operator: Plan) -> str:
    """The name without its mode, or its parallel or remote form: `Expand` for `Expand(All)`."""
    name = operator.operator.partition("(")[0].removeprefix("Partitioned").removeprefix("Eager ")
    return name.removeprefix("Remote") if "Seek" in name else name


def is_known(operator: Plan) -> bool:
    return kind(operator) in _KNOWN or writes(operator) or operator.operator.startswith("Show")


def writes(operator: Plan) -> bool:
    return kind(operator) in _WRITING or operator.operator.startswith(_WRITING_PREFIXES)


def tests_existence(operator: Plan) -> bool:
    """Whether the right side runs once for each row of the left, and only until it has found one."""
    return kind(operator).endswith("SemiApply")


def runs_right_per_row(operator: Plan) -> bool:
    return len(operator.children) == 2 and kind(operator) not in HASH_JOINS | UNIONS


def completed(operator: Plan, runs: float = 1) -> Plan:
    """The plan with the `Argument` leaves that the server leaves out where they hold no variable.

    Several look-ups in one operator become one each, so that each is checked for hubs.
    """
    if kind(operator) == "MultiNodeIndexSeek":
        return _separate_seeks(operator, runs)
    if not operator.children and kind(operator) in (PASSING | {"Unwind", "ProcedureCall"}) - {"Argument"}:
        return replace(operator, children=(Plan("Argument", runs),))
    right = operator.children[0].estimated_rows if runs_right_per_row(operator) else runs
    children = (completed(child, right if place else runs) for place, child in enumerate(operator.children))
    return replace(operator, children=tuple(children))


def _separate_seeks(operator: Plan, runs: float) -> Plan:
    parts = details.seeks(operator.details)
    each, rows = (operator.estimated_rows / max(runs, 1)) ** (1 / len(parts)), max(runs, 1)
    joined = None
    for text in parts:
        rows *= each
        seek = Plan("NodeUniqueIndexSeek" if text.startswith("UNIQUE ") else "NodeIndexSeek", rows, text)
        joined = Plan("Apply", rows, "", operator.identifiers, (joined, seek)) if joined else seek
    return joined or operator


def passes_rows_on(operator: Plan) -> bool:
    return kind(operator) in PASSING or kind(operator).endswith("Apply")


def may_drop_rows(operator: Plan) -> bool:
    """Whether the planner can only guess how many rows get through. `Filter` depends on its details."""
    name = kind(operator)
    if name.endswith(("Expand", "Repeat")) and "Into" in operator.operator:
        return name != "OptionalExpand"
    return name in _DROPPING or not is_known(operator) or (tests_existence(operator) and not name.startswith("Let"))


def in_running_order(operator: Plan) -> list[Plan]:
    return [*(each for child in operator.children for each in in_running_order(child)), operator]
