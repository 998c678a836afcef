"""The forms of expression that bind no variable, as text with holes.

`{int}` is a hole for an integer and `{ints}` for a list of them. `{same}` has the kind of the whole, `{sames}` is a
list of that, and `{item}` is what the whole list holds. `{any}` has one kind throughout a form. `{node}`,
`{relationship}` and `{path}` are variables. `{int:8}` gets parentheses unless it binds at least that tightly.
"""

from __future__ import annotations

from typing import NamedTuple

OR, XOR, AND, NOT, COMPARISON, PREDICATE, SUM, PRODUCT, POWER, SIGN, ATOM = range(1, 12)


class Template(NamedTuple):
    """A `volatile` form can fail at run time, or depends on storage order, the clock or chance."""

    text: str
    level: int
    version: int | None
    volatile: bool


def _at(level: int, *texts: str, version: int | None = None, volatile: bool = False) -> list[Template]:
    return [Template(text, level, version, volatile) for text in texts]


_TYPES = (
    *("INTEGER", "STRING NOT NULL", "BOOL | FLOAT", "LIST<STRING>", "INT! ARRAY", "ANY<DATE | POINT>", "MAP"),
    *("ZONED DATETIME", "TIME WITHOUT TIME ZONE", "ANY NODE", "PROPERTY VALUE", "NOTHING"),
)

# Holes that take one of a few spellings.
WORDS = {
    "compare": ("=", "<>", "<", ">", "<=", ">="),
    "not": ("", "NOT "),
    "type": _TYPES,
    "form": ("NFC", "NFD", "NFKC", "NFKD"),
    "side": ("BOTH", "LEADING", "TRAILING"),
    "small": ("1", "2", "3"),
    "search": ("STARTS WITH", "ENDS WITH", "CONTAINS"),
}

FOR_ANY_KIND = [
    *_at(
        ATOM,
        "coalesce({same}, {same})",
        "coalesce(null, {same})",
        "CASE WHEN {bool} THEN {same} ELSE {same} END",
        "CASE {int} WHEN 1, 2 THEN {same} WHEN {int:8} THEN {same} END",
        "CASE {str} WHEN IS NULL, STARTS WITH 'a' THEN {same} WHEN > {str:7} THEN {same} ELSE {same} END",
        "[{same}, {same}][0]",
        "{{k: {same}}}.k",
        "({same})",
    ),
    *_at(ATOM, "CASE {int} WHEN IN {ints:7} THEN {same} END", version=25),
]

BY_KIND = {
    "bool": [
        *_at(COMPARISON, "{int:6} {compare} {int:6}", "{str:6} {compare} {str:6}", "{any:6} = {any:6}") * 2,
        *_at(COMPARISON, "{int:6} < {float:6} <= {int:6}", "{date:6} {compare} {date:6}"),
        *_at(AND, "{bool:3} AND {bool:3}") * 2,
        *_at(OR, "{bool:1} OR {bool:1}"),
        *_at(XOR, "{bool:2} XOR {bool:2}"),
        *_at(NOT, "NOT {bool:4}"),
        *_at(
            PREDICATE,
            "{any:7} IS {not}NULL",
            "{int:7} IN {ints:7}",
            "{str:7} {search} {str:7}",
            "{str:7} =~ '(?i)a.*'",
            "{str:7} IS {not}{form} NORMALIZED",
            "{node} IS {not}NULL",
        ),
        *_at(ATOM, "({any:7} IS {not}:: {type})", "({any:7} IS {not}TYPED {type})", "({any:7} :: {type})"),
        *_at(ATOM, "isEmpty({strs})", "toBoolean({str})"),
    ],
    "int": [
        *_at(SUM, "{int:7} + {int:8}", "{int:7} - {int:8}"),
        *_at(PRODUCT, "{int:8} * {small}", "{int:8} / {small}", "{int:8} % {small}"),
        *_at(PRODUCT, "{int:8} / {int:9}", volatile=True),
        *_at(SIGN, "-{int:11}", "+{int:11}"),
        *_at(ATOM, "size({str})", "size({ints})", "abs({int})", "toInteger({float})", "{date:11}.year"),
        *_at(ATOM, "length({path})", "size(labels({node}))", "size(keys({relationship}))", "size(nodes({path}))"),
        *_at(ATOM, "{ints:11}[{small}]", "head({ints})"),
        *_at(ATOM, "timestamp()", volatile=True),
        *_at(ATOM, "vector_dimension_count(vector([1, 2], 2, INTEGER8))", version=25),
    ],
    "float": [
        *_at(SUM, "{float:7} + {int:8}", "{float:7} - {float:8}"),
        *_at(PRODUCT, "{float:8} / 2.0"),
        *_at(POWER, "{int:10} ^ 2"),
        *_at(ATOM, "toFloat({int})", "round({float}, 1)", "sqrt(abs({float}))", "pi()"),
        *_at(ATOM, "point.distance(point({{x: 0, y: 0}}), point({{x: {small}, y: 1}}))"),
        *_at(ATOM, "vector.similarity.cosine([1, 2], [{small}, 1])"),
        *_at(ATOM, "Infinity", "NaN", volatile=True),
        *_at(ATOM, "vector_norm(vector([1.0, 2.0], 2, FLOAT32), EUCLIDEAN)", version=25),
    ],
    "str": [
        *_at(SUM, "{str:7} + {str:8}", "{str:7} || {str:8}"),
        *_at(ATOM, "toLower({str})", "toString({int})", "left({str}, {small})", "replace({str}, 'a', {str})"),
        *_at(ATOM, "trim({str})", "trim({side} 'a' FROM {str})", "normalize({str}, {form})", "last({strs})"),
        *_at(ATOM, "type({relationship})"),
        *_at(ATOM, "elementId({node})", "valueType({any})", volatile=True),
        *_at(ATOM, 's"a {{{int}}} b"', "s'{{{str}}}{{{bool}}}'", version=25),
    ],
    "date": [
        *_at(SUM, "{date:7} + duration({{days: {small}}})"),
        *_at(ATOM, "date.truncate('month', date('2021-06-15'))"),
        *_at(ATOM, "date()", volatile=True),
    ],
    "list": [
        *_at(ATOM, "[{item}, {item}]", "{same:11}[..{small}]", "{same:11}[1..]", "{same:11}[0..{small}]"),
        *_at(ATOM, "tail({same})", "reverse({same})"),
        *_at(SUM, "{same:7} + {same:8}", "{same:7} || {same:8}"),
    ],
    "ints": _at(ATOM, "range(1, {small})"),
    "strs": [*_at(ATOM, "split({str}, ' ')"), *_at(ATOM, "labels({node})", "keys({map})", volatile=True)],
    "map": _at(ATOM, "{{a: {any}, delete: {int}}}", "properties({node})", "properties({relationship})"),
}
