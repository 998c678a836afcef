"""Read the values that `:param` and `:params` set."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from cypherguard.errors import UsageError
from cypherguard.syntax import nodes, parse

_NAMED = re.compile(r"(`(?:[^`]|``)+`|\w+)(?:\s*=>|\s*:|\s)(.+)", re.DOTALL)
_COMPUTED = object()


class Parameters(NamedTuple):
    values: Mapping[str, Any]


def after_command(before: Mapping[str, Any], argument: str) -> Parameters | None:
    """The known values after `:param ARGUMENT`, or None if it cannot be read.

    A parameter that only the server could compute, such as `date()`, loses its old value and gets none.
    """
    argument = argument.strip()
    if argument.lower() in ("", "list"):
        return Parameters(before)
    if argument.lower() == "clear":
        return Parameters({})
    try:
        changes = _changes(argument)
    except (ValueError, RecursionError):
        # Browser also takes `[{a, b}] => {RETURN ...}`, which may set anything.
        return Parameters({}) if re.search(r"=>\s*\{", argument) else None
    return Parameters({name: value for name, value in {**before, **changes}.items() if value is not _COMPUTED})


def _changes(argument: str) -> dict[str, Any]:
    if named := _NAMED.fullmatch(argument):
        name = named[1][1:-1].replace("``", "`") if named[1].startswith("`") else named[1]
        return {name: _read(named[2])}
    if isinstance(values := _read(argument, partly=True), dict):
        return values
    raise UsageError("not a map")


def _read(text: str, partly: bool = False) -> Any:
    try:
        return json.loads(text)  # Browser takes JSON, whose quoted keys are not Cypher
    except ValueError:
        pass
    match parse(f"RETURN {text}", version=None).query:
        case nodes.SingleQuery([nodes.Return([nodes.ProjectionItem(nodes.MapLiteral(entries))])]) if partly:
            return {entry.key: _value(entry.value) for entry in entries}
        case nodes.SingleQuery([nodes.Return([nodes.ProjectionItem(expression)])]):
            return _value(expression)
    raise UsageError("not one expression")


def _value(node: nodes.Expression) -> Any:
    match node:
        case nodes.IntegerLiteral() | nodes.FloatLiteral() | nodes.StringLiteral() | nodes.BooleanLiteral():
            return node.value
        case nodes.NullLiteral():
            return None
        case nodes.ListLiteral(items):
            values = [_value(item) for item in items]
            return _COMPUTED if _COMPUTED in values else values
        case nodes.MapLiteral(entries):
            members = {entry.key: _value(entry.value) for entry in entries}
            return _COMPUTED if _COMPUTED in members.values() else members
    return _COMPUTED
