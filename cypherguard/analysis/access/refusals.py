"""Why a query is not provably within its bounds."""

from __future__ import annotations

from typing import NamedTuple

from cypherguard.syntax import nodes as n


class Refusal(NamedTuple):
    """Neither text names anything hidden, unless the query did."""

    syntax: n.Node
    code: str
    message: str
    hint: str | None = None
