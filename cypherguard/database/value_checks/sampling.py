"""Profile one label, type or pattern from a bounded sample."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

from cypherguard.analysis import types as t
from cypherguard.database.steps import Steps
from cypherguard.database.value_checks.asking import Ask
from cypherguard.schema.profile import Cardinality, Format, Pattern, Profile, PropertyProfile
from cypherguard.syntax import quote_name

_LARGEST_SAMPLE, _MOST_CELLS = 5_000, 50_000
_MOST_KEYS = 100
_MOST_VALUES = 50
_LONGEST_VALUE = 100
_RANGED = t.NUMBER | t.INSTANT
_LISTED = t.STRING | t.BOOLEAN | t.NUMBER

_SUMMARY = f"""
WITH pair[0] AS key, CASE
  WHEN pair[1] IS :: STRING THEN left(pair[1], {_LONGEST_VALUE + 1})
  WHEN pair[1] IS :: LIST<ANY> THEN [size(pair[1])]
  ELSE pair[1] END AS value
RETURN key, count(*) AS owners, count(value) AS present, count(DISTINCT value) AS different,
  collect(DISTINCT value)[..{_MOST_VALUES + 1}] AS values, min(value) AS least, max(value) AS most
"""


def of_owner(ask: Ask, is_node: bool, owner: str, match: str, properties: Mapping[str, str]) -> Steps[Profile | None]:
    kinds = {key: t.kinds_named(spelling) for key, spelling in properties.items()}
    keys = [key for key in kinds if kinds[key] != t.VECTOR][:_MOST_KEYS]
    if not keys:
        return Profile()
    size = min(_LARGEST_SAMPLE, _MOST_CELLS // len(keys))
    pairs = ", ".join(f"[{at}, e.{quote_name(key)}]" for at, key in enumerate(keys))
    sample = f"{match} WITH e LIMIT {size + 1} UNWIND [{pairs}] AS pair"
    rows = yield from ask(sample + _SUMMARY, {})
    if rows is None:
        return None
    found = {owner: {keys[row["key"]]: _property(row, kinds[keys[row["key"]]], size) for row in rows}}
    return Profile(nodes=found) if is_node else Profile(relationships=found)


def _property(row: Mapping[str, Any], kinds: int, size: int) -> PropertyProfile:
    sampled, seen = row["owners"] > size, row["values"]
    found = {type(value) for value in (*seen, row["least"], row["most"]) if value is not None}
    if not found <= ({str} if kinds == t.STRING else {list} if kinds == t.LIST else {str, int, float, bool}):
        kinds = t.EVERYTHING  # it holds points, say, or the schema is out of date
    is_cut = any(isinstance(value, str) and len(value) > _LONGEST_VALUE for value in seen)
    is_few = not (kinds & ~_LISTED or is_cut) and 0 < len(seen) <= _MOST_VALUES
    held = _format([*seen, row["least"], row["most"]]) if kinds == t.STRING and seen and not is_cut else None
    # Of many values, only one is kept, and only to show a format.
    values = sorted(seen, key=lambda value: (isinstance(value, str), value)) if is_few else seen[: bool(held)]
    is_ranged = not kinds & ~_RANGED or held in ("date", "datetime")
    sizes = [bound[0] if kinds == t.LIST and isinstance(bound, list) else None for bound in (row["least"], row["most"])]
    least, most = (_brief(row[end], kinds) if is_ranged else None for end in ("least", "most"))
    return PropertyProfile(
        tuple(values),
        is_few and not sampled,
        least,
        most,
        held,
        float(f"{1 - row['present'] / row['owners']:.2g}"),
        float(f"{row['different'] / row['present']:.3g}") if row["present"] > 1 and not kinds & t.LIST else None,
        sizes[0],
        sizes[1],
        sampled,
    )


def _brief(bound: Any, kinds: int) -> Any:
    return bound.replace(".000000000", "") if isinstance(bound, str) and kinds != t.STRING else bound


def _format(texts: Sequence[str]) -> Format | None:
    if all(text.lower() in ("true", "false") for text in texts):
        return "boolean"
    if all(text[-1:].isdigit() and _parses(float, text) for text in texts):
        is_even = len({len(text.partition(".")[0]) for text in texts}) == 1
        return "sortable number" if is_even and sorted(texts) == sorted(sorted(texts), key=float) else "number"
    if all(text[4:5] == text[7:8] == "-" and _parses(date.fromisoformat, text[:10]) for text in texts):
        if all(len(text) == 10 for text in texts):
            return "date"
        return "datetime" if all(text[10:11] in ("T", " ") and text[13:14] == ":" for text in texts) else None
    return None


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def of_pattern(ask: Ask, pattern: Pattern) -> Steps[Profile | None]:
    start, name, end = map(quote_name, pattern)
    rows = yield from ask(
        f"MATCH (a:{start})-[:{name}]->(b:{end}) WITH a, b LIMIT {_LARGEST_SAMPLE + 1} "
        "RETURN count(*) AS hops, count(DISTINCT a) AS starts, count(DISTINCT b) AS ends",
        {},
    )
    if rows is None:
        return None
    hops = rows[0]["hops"]
    # One case proves "many". Only all the relationships prove "one", and a single one says nothing.
    otherwise = False if 1 < hops <= _LARGEST_SAMPLE else None
    return Profile(
        cardinalities={pattern: Cardinality(*(rows[0][side] < hops or otherwise for side in ("starts", "ends")))}
    )
