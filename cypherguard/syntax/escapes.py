"""`\\uXXXX`, which the server decodes once, everywhere, before it looks for tokens."""

from __future__ import annotations

import re
from bisect import bisect_right

from cypherguard.syntax.errors import Fault, Malformed, shown

# A doubled backslash is matched so that its second half cannot start an escape.
_ESCAPE = re.compile(r"\\\\|\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|\\u([0-9a-fA-F]{4})?")


class Decoded:
    """A text without its escapes, and the way back to offsets in the original."""

    def __init__(self, original: str) -> None:
        pieces: list[str] = []
        self._ends = [0]  # where each escape ends in the decoded text
        self._shifts = [0]  # how much longer the original is from there on
        done = 0
        for found in _ESCAPE.finditer(original):
            if found[0] == "\\\\":
                continue
            pieces += original[done : found.start()], _character(found)
            done = found.end()
            self._shifts.append(self._shifts[-1] + len(found[0]) - 1)
            self._ends.append(done - self._shifts[-1])
        self.text = "".join(pieces) + original[done:]

    def original_offset(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._ends, offset) - 1]


def _character(found: re.Match[str]) -> str:
    high, low, single = found.groups()
    if high:
        return bytes.fromhex(high + low).decode("utf-16-be")
    if single and not 0xD800 <= int(single, 16) <= 0xDFFF:
        return chr(int(single, 16))
    written = shown(found.string[found.start() : found.start() + 6])
    message = f"{written} is half of a surrogate pair." if single else f"{written} is not a Unicode escape."
    hint = "A backslash and `u` start an escape everywhere, also in comments. Double the backslash."
    raise Malformed(Fault("bad-escape", message, found.start(), found.end(), hint))
