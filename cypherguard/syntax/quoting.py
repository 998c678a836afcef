"""Write any name or string so that the server reads back exactly that name or string."""

from __future__ import annotations

# Words that would be read as something other than a name at the start of an expression, clause or pattern.
_AMBIGUOUS = frozenset(
    {"all", "both", "case", "contains", "distinct", "false", "from", "in", "inf", "infinity", "is", "leading", "nan"}
    | {"not", "null", "trailing", "true", "when", "where"}
)
_STRING_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def is_plain_name(name: str) -> bool:
    """Whether every version reads `name` as one word."""
    return name.isascii() and name.isidentifier()


def backticked(name: str) -> str:
    # \uXXXX is decoded before lexing, so a name could hide a backtick in one. An escaped backslash starts no escape.
    if "\\u" in name:
        name = name.replace("\\", "\\u005C")
    return "`" + name.replace("`", "``") + "`"


def quote_name(name: str) -> str:
    """A label, type, property key or variable, in backticks where it needs them."""
    return name if is_plain_name(name) and name.lower() not in _AMBIGUOUS else backticked(name)


def quote_string(value: str) -> str:
    """A string literal. Prefer a parameter wherever Cypher takes one."""
    return "'" + value.translate(_STRING_ESCAPES) + "'"
