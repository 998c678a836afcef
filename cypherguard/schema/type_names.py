"""One spelling for property types, whichever tool or Cypher version named them."""

from __future__ import annotations

from functools import lru_cache

_SPELLINGS = {
    "STRING": "STRING STR VARCHAR TEXT CHAR",
    "INTEGER": "INTEGER INT LONG SHORT SIGNEDINTEGER INTEGER64 INT64",
    "FLOAT": "FLOAT DOUBLE FLOAT64",
    "FLOAT | INTEGER": "NUMBER",
    "BOOLEAN": "BOOLEAN BOOL",
    "DATE": "DATE",
    "LOCAL TIME": "LOCALTIME TIMEWITHOUTTIMEZONE",
    "ZONED TIME": "ZONEDTIME TIME TIMEWITHTIMEZONE",
    "LOCAL DATETIME": "LOCALDATETIME TIMESTAMPWITHOUTTIMEZONE",
    "ZONED DATETIME": "ZONEDDATETIME DATETIME TIMESTAMPWITHTIMEZONE",
    "DURATION": "DURATION",
    "POINT": "POINT",
    "LIST": "LIST ARRAY",
    "VECTOR": "VECTOR",
    "UUID": "UUID",
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}


@lru_cache(maxsize=512)
def normal_type(spelling: str) -> str:
    """Cypher's name for a type: `Long` is INTEGER, `StringArray` is LIST<STRING>, and what we do not know is ANY."""
    compact = "".join(spelling.upper().replace("_", "").split()).replace("NOTNULL", "")
    names = {name for part in _alternatives(compact) if part != "NULL" for name in _single(part).split(" | ")}
    if "LIST" in names:
        names = {name for name in names if not name.startswith("LIST<")}
    return "ANY" if not names or "ANY" in names else " | ".join(sorted(names))


def _alternatives(compact: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for index, character in enumerate(compact):
        depth += (character == "<") - (character == ">")
        if character == "|" and depth == 0:
            parts.append(compact[start:index])
            start = index + 1
    return [*parts, compact[start:]]


def _single(compact: str) -> str:
    if compact in _NAMES:
        return _NAMES[compact]
    if compact.startswith(("VECTOR<", "VECTOR(")):
        return "VECTOR"
    for prefix, suffix in (("LIST<", ">"), ("LIST[", "]"), ("ARRAY<", ">"), ("LISTOF", ""), ("", "ARRAY"), ("", "[]")):
        if compact.startswith(prefix) and compact.endswith(suffix):
            element = _NAMES.get(compact.removeprefix(prefix).removesuffix(suffix), "LIST")
            # A mixed element type is dropped, so that " | " only ever parts whole types.
            return "LIST" if element == "LIST" or "|" in element else f"LIST<{element}>"
    return "ANY"
