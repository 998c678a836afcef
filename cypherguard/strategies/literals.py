"""Constants of each kind. None is large enough to overflow in the arithmetic that is built around it."""

from __future__ import annotations

from cypherguard.strategies.choices import Chooser
from cypherguard.strategies.state import Kind

_SPELLINGS = {
    "int": ("1", "0", "2", "3", "5", "42", "-1", "1_000", "0x1F", "0o17"),
    "float": ("1.5", "0.5", "2.0", ".25", "1e3", "-2.5E-1"),
    "bool": ("true", "false"),
    "str": (
        *("'a'", "'b'", "''", '"c"', "'DELETE'", "'CREATE (n)'", "'a; b'", "'//'", "'/*'", "'*/'", "'`'"),
        *(r"'it\'s'", '"it\'s"', r"'\\'", r"'a\nb'", "'é☃'", "'LIMIT 1'", "'{$x}'", "'a//b'"),
    ),
    "date": ("date('2020-01-31')", "date({year: 1999, month: 3, day: 1})"),
    "map": ("{a: 1}", "{}", "{set: 'a', `b c`: [1]}"),
    "other": ("null",),
}


def literal(choose: Chooser, kind: Kind) -> str:
    if item := kind.item:
        return f"[{', '.join(choose.several(lambda: literal(choose, item), odds=2))}]"
    return choose.pick(_SPELLINGS[kind.name])
