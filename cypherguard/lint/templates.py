"""Check a query that has holes: fill each with what fits its place, and keep what no filling could mend."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cypherguard.diagnostics import Diagnostic, Edit, Fix
from cypherguard.lint.outline import clause_words, masked

Check = Callable[[str], Sequence[Diagnostic]]

_MOST_ATTEMPTS, _MOST_HOLES = 60, 200
_CONTEXT = 200  # the characters before a hole that decide what it stands for
_MARK = "\ufffc"
# In a filling, @ is a name that no other hole has.
_NAME, _VALUE, _PATTERN, _ASSIGNMENT, _ENTRY, _CLAUSE = "@", "$@", "(@)", "@.@ = 1", "@: 1", "RETURN 1 AS @"
_ANYTHING = (
    *("", _NAME, _PATTERN, " WHERE true ", _CLAUSE, _ASSIGNMENT, _ENTRY, "CALL @.@()", "MATCH (@)", ":@", "1", "{}"),
    *(" = ", " AND ", "@, ", "[@]", "-[@]-", " RETURN ", " SET ", " CALL @.@() YIELD @ ", "CASE", "INDEX", "RANGE"),
    *("@.@", "@: 1, "),
)
_IN_RANGE = re.compile(r"\[[^\[\]]*\*\s*[\d\ufffc]*\s*(?:\.\.)?\s*\Z")
_MAP_KEY = re.compile(r"[{,]\s*[\w'\ufffc]+\s*:\s*\Z")
_BEFORE_VALUE = re.compile(
    r"""(?:[=<>+*/%~^]|\b(?:IN|LIMIT|SKIP|CONTAINS|(?:STARTS|ENDS)\s+WITH|AND|X?OR|NOT|WHERE|WHEN|THEN|ELSE|BY|UNWIND)
      |\b(?!MATCH\b|MERGE\b|CREATE\b|CALL\b|FOR\b|FOREACH\b)\w+\s*\((?:[^()]*,)?|(?:\bIN|=)\s*\[)\s*\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_BEFORE_ALIAS = re.compile(r"\s+AS\b", re.IGNORECASE)
_BEFORE_MERGE_ACTION = re.compile(r"\s+ON\s+(?:CREATE|MATCH)\b", re.IGNORECASE)
_GUESSES = [
    (re.compile(rf"(?:{before})\Z", re.IGNORECASE), filling)
    for before, filling in (
        (r"\b(?:MATCH|MERGE|CREATE)\s*|[\]-]->?\s*", _PATTERN),
        (r"\bSET\s+", _ASSIGNMENT),
        (r"\b(?:RETURN|WITH|YIELD|DISTINCT|AS|DELETE|INDEX|CONSTRAINT)\s+|[(\[,]\s*|\w", _NAME),
    )
]
# These are about a name alone, so no text elsewhere in the query takes them back.
_LOCAL_RULES = frozenset({"read-only", "procedure", "deprecated"})
_LOCAL_CODES = frozenset(
    {"unknown-label", "unknown-type", "unknown-property", "wrong-direction", "unknown-pattern", "unknown-function"}
    | {"unknown-procedure", "bad-option", "wrong-arguments", "hidden-label", "hidden-type"}
)
# These depend only on the text before them.
_SCOPE_CODES = frozenset({"undefined-variable", "redeclared-variable", "variable-kind"})


class Filled(NamedTuple):
    """The text that was checked, and the findings with their spans in the template. None if no filling parses."""

    text: str
    diagnostics: Sequence[Diagnostic] | None


class _Hole(NamedTuple):
    """`narrow` is the filling where the place takes only a name or a value. Elsewhere a hole may hold clauses."""

    start: int
    end: int
    guess: str
    narrow: str | None = None


def check_template(text: str, places: Sequence[tuple[int, int]], check: Check) -> Filled:
    if len(places) > _MOST_HOLES:
        return Filled(text, None)
    outline = text
    for start, end in places:  # a placeholder may hold quotes and brackets of its own
        outline = outline[:start] + _MARK * (end - start) + outline[end:]
    outline = masked(outline)
    holes = [_hole(outline, start, end) for start, end in places]
    best = _Attempt(text, holes, [hole.guess for hole in holes], check)
    attempts = 0
    while fault := best.fault:
        for fillings in best.variations():
            if (attempts := attempts + 1) > _MOST_ATTEMPTS:
                return Filled(best.text, None)
            if (other := _Attempt(text, holes, fillings, check)).reach > best.reach:
                best = other
                break
        else:
            return Filled(best.text, [best.in_template(fault)] if best.fault_is_certain(outline) else None)
    return Filled(best.text, [best.in_template(found) for found in best.diagnostics if best.is_certain(found)])


def _hole(outline: str, start: int, end: int) -> _Hole:
    before, after = outline[max(start - _CONTEXT, 0) : start], outline[end : end + _CONTEXT]
    last = before.rstrip()[-1:]
    if outline[start] != _MARK:  # in quotes or in a comment
        return _Hole(start, end, _NAME, _NAME)
    if _IN_RANGE.search(before):
        narrow = "1" if after.lstrip().startswith("..") else "9"
    elif (last == ")" and after.startswith("[")) or (last == "]" and after.startswith("(")):
        narrow = "-"
    elif last == ":":
        narrow = _VALUE if _MAP_KEY.search(before) and _open_bracket(outline, start) == "{" else _NAME
    elif last in (".", "$", "|", "&") or (last in ("{", ",") and after.lstrip().startswith(":")):
        narrow = _NAME
    elif not before.rstrip().endswith("->") and (_BEFORE_VALUE.search(before) or _BEFORE_ALIAS.match(after)):
        narrow = _VALUE
    elif _BEFORE_MERGE_ACTION.match(after) and "MERGE" not in clause_words(before):
        return _Hole(start, end, " MERGE (@) ")
    else:
        return _Hole(start, end, next((filling for ends, filling in _GUESSES if ends.search(before)), ""))
    if not outline[end:].strip():  # whatever ends a query may bring more clauses
        return _Hole(start, end, narrow)
    return _Hole(start, end, narrow, narrow)


def _open_bracket(outline: str, position: int) -> str:
    depth = 0
    for index in range(position - 1, -1, -1):
        depth += (outline[index] in "([{") - (outline[index] in ")]}")
        if depth > 0:
            return outline[index]
    return ""


class _Attempt:
    """A template with one filling for each hole, and what the gate says of it."""

    def __init__(self, template: str, holes: Sequence[_Hole], fillings: Sequence[str], check: Check) -> None:
        self._holes, self._fillings = holes, fillings
        self._places: list[tuple[int, int]] = []  # of each filling in `text`
        self.text, done = "", 0
        for number, (hole, filling) in enumerate(zip(holes, fillings, strict=True), 1):
            self.text += template[done : hole.start]
            start, done = len(self.text), hole.end
            self.text += filling.replace("@", f"hole{number}")
            self._places.append((start, len(self.text)))
        self.text += template[done:]
        self._wide = [index for index, hole in enumerate(holes) if fillings[index] != hole.narrow]
        self.diagnostics = check(self.text)
        self.fault = next((found for found in self.diagnostics if found.rule == "syntax"), None)
        # How much of the template was read before the parser gave up.
        if not self.fault or self.fault.code == "unexpected-end":
            self.reach = len(template) + (1 if self.fault else 2)
        else:
            self.reach = self._offset(self.fault.span.start)

    def variations(self) -> Iterator[list[str]]:
        """The fillings that differ in one hole near the syntax error."""
        assert self.fault
        count = bisect_right(self._holes, self.reach, key=lambda hole: hole.start)
        # A bracket that is never closed is reported where it opens, which is before the cause.
        following = [count] if count < len(self._holes) else []
        before = list(range(count - 1, max(count - 3, -1), -1))
        near = following + before if self.fault.code == "unclosed-bracket" else before[:1] + following + before[1:]
        for index in near[:2]:
            for filling in _ANYTHING:
                if filling != self._fillings[index]:
                    yield [*self._fillings[:index], filling, *self._fillings[index + 1 :]]

    def fault_is_certain(self, outline: str) -> bool:
        """Whether the syntax error lies where no hole has a say."""
        assert self.fault
        if self._touches(self.fault.span.start, self.fault.span.end):
            return False
        if self.fault.code.startswith("unclosed") or self.fault.code == "unexpected-end":
            return not self._wide
        for index, hole in enumerate(self._holes):
            between = outline[hole.end : self.reach]
            if hole.start < self.reach and not (clause_words(between) if index in self._wide else between.strip()):
                return False
        return True

    def is_certain(self, found: Diagnostic) -> bool:
        start, end = found.span.start, found.span.end
        if self._touches(start, start + 1 if found.rule == "read-only" else end):
            return False
        if not self._wide or found.rule in _LOCAL_RULES or found.code in _LOCAL_CODES:
            return True
        return found.code in _SCOPE_CODES and end < self._places[self._wide[0]][0]

    def in_template(self, found: Diagnostic) -> Diagnostic:
        """The finding with the template's offsets. Only a safe fix that stays clear of the holes is kept."""
        fix = None
        is_safe = found.fix and found.fix.safe and not (self._wide and found.rule == "deprecated")
        if found.fix and is_safe and not any(self._touches(start, end) for start, end, _ in found.fix.edits):
            edits = (Edit(self._offset(start), self._offset(end), text) for start, end, text in found.fix.edits)
            fix = Fix(tuple(edits), safe=True)
        span = found.span._replace(start=self._offset(found.span.start), end=self._offset(found.span.end))
        return found._replace(span=span, fix=fix)

    def _touches(self, start: int, end: int) -> bool:
        return any(first <= end and start <= last for first, last in self._places)

    def _offset(self, offset: int) -> int:
        """An offset of the filled text, in the template."""
        index = bisect_right(self._places, offset, key=lambda place: place[0]) - 1
        if index < 0:
            return offset
        hole, last = self._holes[index], self._places[index][1]
        return hole.start if offset < last else hole.end + offset - last
