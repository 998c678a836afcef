"""Times and durations that are read in the wrong unit."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.constants import NOT_CONSTANT
from cypherguard.analysis.predicates import Test
from cypherguard.analysis.stored import LOCAL_DATETIME, ZONED_DATETIME
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, mentions, said, value_if
from cypherguard.syntax import nodes as n

# A duration keeps months, days and seconds apart. By component, the function that puts all of a span into its part.
_WHOLE_IN = {
    **dict.fromkeys(["years", "quarters", "months"], "inMonths"),
    **dict.fromkeys(["weeks", "days"], "inDays"),
    **dict.fromkeys(["hours", "minutes", "seconds", "milliseconds"], "inSeconds"),
}
_LARGER = {"inMonths": (), "inDays": ("months", "years"), "inSeconds": ("days", "weeks")}
_OF_INSTANTS = frozenset(
    {"year", "quarter", "month", "week", "day", "dayofweek", "hour", "minute", "epochmillis", "epochseconds"}
)
_COMPONENTS = _OF_INSTANTS.union(_WHOLE_IN)
_FIRST_MILLISECOND = 10**11  # 1973 in milliseconds, and the year 5138 in seconds
_UNITS = {"epochseconds": "seconds", "epochmillis": "milliseconds"}


def component(node: n.Property, context: Context) -> None:
    if (key := node.key.lower()) not in _COMPONENTS or context.facts.problems:
        return
    if key in _WHOLE_IN:
        made, wanted = function_name(context.stored.source(node.subject)), _WHOLE_IN[key]
        if made == "duration.between" and _LARGER[wanted] and mentions(context).keys.isdisjoint(_LARGER[wanted]):
            message = f"duration.between() puts whole {_LARGER[wanted][0]} apart, so .{key} has only the remainder."
        elif made.startswith("duration.in") and made != f"duration.{wanted.lower()}":
            message = f"This duration holds its span in another unit, so .{key} is always 0."
        else:
            return
        context.report(node, "time-unit", message, f"Write duration.{wanted}(a, b).{key}.")
    elif (kinds := context.stored.kinds(node.subject)) in (t.STRING, t.INTEGER):
        message = f"{said(node.subject, context)} is {t.described(kinds)}, so it has no .{node.key}."
        hint = (
            "Convert it first, with date() or datetime()."
            if kinds == t.STRING
            else "Compare the number itself, or convert it with datetime({epochMillis: ...})."
        )
        context.report(node, "mismatched-types", message, hint)


def _is_day(value: object) -> bool:
    return (
        isinstance(value, str) and len(value) == 10 and value[4] == value[7] == "-" and value.replace("-", "").isdigit()
    )


def compared(test: Test, context: Context) -> bool:
    stored = context.stored
    if not (stored.inference and stored.column(test.subject)):
        return False
    source, profile = stored.source(test.value), stored.values(test.subject)
    if stored.kinds(test.subject) in (ZONED_DATETIME, LOCAL_DATETIME) and isinstance(source, n.FunctionCall):
        day = source.arguments[0] if source.arguments else None
    else:
        day = test.value if profile and profile.format == "datetime" else None
    if day and test.operator in ("=", "<=") and value_if(day, _is_day, context) is not NOT_CONSTANT:
        message = (
            f"{said(test.subject, context)} has a time of day, "
            f"and {said(test.value, context)} is the very start of its day."
        )
        context.report(test.syntax, "time-unit", message, "To cover the whole day, compare the dates of both sides.")
        return True
    source = source.operands[0] if type(source) is n.Arithmetic and source.operators[0] in "+-" else source
    unit = "milliseconds" if function_name(source) == "timestamp" else _UNITS.get(getattr(source, "key", "").lower())
    return bool(unit) and _is_in_other_unit(test.subject, unit, context)


def from_epoch(call: n.FunctionCall, context: Context) -> None:
    if context.stored.profile and call.arguments:
        for entry in getattr(call.arguments[0], "entries", ()):
            if unit := _UNITS.get(entry.key.lower()):
                _is_in_other_unit(entry.value, unit, context)


def _is_in_other_unit(node: n.Node, unit: str | None, context: Context) -> bool:
    profile = context.stored.values(node)
    if not (profile and isinstance(profile.maximum, int | float) and profile.maximum > _FIRST_MILLISECOND / 1000):
        return False
    stored = "milliseconds" if profile.maximum > _FIRST_MILLISECOND else "seconds"
    if stored != unit:
        message = (
            f"{said(node, context)} holds numbers as large as {profile.maximum}, which are {stored}, and not {unit}."
        )
        context.report(
            node, "time-unit", message, f"Use {'epochMillis' if stored == 'milliseconds' else 'epochSeconds'}."
        )
    return stored != unit
