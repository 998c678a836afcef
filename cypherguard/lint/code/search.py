"""Which strings of a program are Cypher, and how sure that is."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cypherguard.lint.code.program import QUERY_ARGUMENTS, Call, Node, Program
from cypherguard.lint.code.texts import HOLE, Hole, Literal, Text, Texts
from cypherguard.lint.outline import (
    OPENING,
    OPENING_FLAGS,
    clause_words,
    first_word,
    is_bare_pattern,
    opens_like_cypher,
)
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Certainty, Directive, Excerpt, Injection, Piece, ReadComment, Snippet
from cypherguard.syntax import Source

# Other libraries use these names too. Where the call is not plainly Neo4j's, its string must open like Cypher.
_DRIVER_CALLS = frozenset({"run", "execute_query", "executeQuery", "executableQuery", "runAsync", "Query"})
_CALLS = _DRIVER_CALLS | {"query", "execute", "cypher_query", "run_query", "runQuery"}
_QUERY_NAME = re.compile(r"(?:query|queries|cypher|cql|statements?)_*\d*\Z|\A_*(?:query|cypher)_", re.IGNORECASE)
_FRAGMENT_NAME = re.compile(
    r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # where a word starts, so that `details` is no `tail`
    r"(?:fragment|clause|part|suffix|prefix|snippet|sub_?query|retrieval_?query|filter|tail)(?:e?s)?(?:_?query)?\Z",
    re.IGNORECASE,
)
_SEARCH_CALL = re.compile(r"(?:to)?contain(?:s|sString)?|includes|(?:starts|ends)With|assert(?:Not)?In", re.IGNORECASE)
_MARK = re.compile(r"language\s*=\s*cypher\b|\A(?://\s*cypher\s*|/\*\s*cypher\s*\*/)\Z", re.IGNORECASE)
MARK_WORDS = re.compile(r"[=/*]\s*(?i:cypher)\b")  # without these, a file has no marks
_MARK_INSIDE = re.compile(r"\s*(?://\s*cypher[ \t]*[\r\n]|/\*\s*cypher\s*\*/)", re.IGNORECASE)
_CONTINUES = frozenset({"WHERE", "AND", "OR", "ORDER", "SKIP", "LIMIT", "YIELD", "SET", "ON", "DELETE", "DETACH"})
_HAS_CLAUSES = re.compile(r"\b(?:MATCH|MERGE)\s*\(|\bRETURN\b")
_HAS_PATTERN = re.compile(
    r"\(\w*\s*:\s*[`\w]|\)\s*<?-[\[-]|(?:\)|\bas\s+\w+|\byield\s+\w+)\s*return\s+\w", re.IGNORECASE
)
_REACH = 3  # lines from a mark to its string: another comment and an opening bracket may stand between

_STRING_START = re.compile(
    rf"""["'`](?:\s|\\[nt]?)*
    (?: (?=[cdelmopsruw])(?:{OPENING}|(?-i:MATCH|UNWIND|WITH|CREATE|MERGE|CALL)\b) | /\* | //\ )""",
    OPENING_FLAGS,
)
_SIGNS = re.compile(r"cypher(?:guard:|\s*[`*\r\n])|=\s*[cC]ypher\b|execute_?[qQ]uery\(|@Query\(")
# Many things have a method `run`. It is the driver's only if one of these is its receiver, or made its receiver.
_DRIVER_USE = re.compile(r"(?:driver|session|tx[cn]?|transaction)\s*(?:\(|[?!]?\.\s*run\b)", re.IGNORECASE)


def may_open_query(literal: str) -> bool:
    """A quick look, which spares most literals a closer one."""
    return len(literal) > 7 and (" " in literal or "(" in literal) and opens_like_cypher(literal)


def may_hold_queries(text: str, settings: Settings) -> bool:
    """A quick look, which spares most files the parse."""
    names = (name.rpartition(".")[2] for name in settings.calls | settings.keywords)
    if _STRING_START.search(text) or _SIGNS.search(text) or any(name in text for name in names):
        return True
    return ".run(" in text and bool(_DRIVER_USE.search(text) or _HAS_CLAUSES.search(text))


class Search:
    def __init__(self, program: Program, settings: Settings, read_comment: ReadComment) -> None:
        self._program, self._settings, self._texts = program, settings, Texts(program)
        self._source = Source(program.text)
        self._runs: dict[Node, list[Excerpt]] = {}
        self._marked = set(program.marked)
        self._ignored: dict[int, frozenset[Directive]] = {}
        self._read_comments(read_comment)

    def snippets(self) -> Iterator[Snippet]:
        """Each query that is passed to a call, once for every set of literal parameters, and then all others."""
        seen = set()
        passed = []
        for argument, text, parameters in self._passed():
            passed.append(text)
            if text.is_unknown:
                ignored = self._ignored_at([argument])
                yield Snippet.unchecked(*self._program.extent(argument), "Its text is not in this file.", ignored)
            elif (key := (text.parts, repr(parameters))) not in seen:
                seen.add(key)
                yield self._snippet(text, "certain", parameters)
        loose, inlined, hidden = self._loose(passed)
        done = {text.parts for text in passed}
        for text, name in loose:
            if text.parts not in done and text.root not in inlined:
                done.add(text.parts)
                is_part = text.root in hidden and not text.value.rstrip().endswith(";")
                certainty = "fragment" if is_part else self._certainty(text, name)
                if text.root in self._program.appended and not text.value.rstrip().endswith(";"):
                    text = text._replace(parts=(Hole(text.root), *text.parts))  # for the text that it is added to
                yield self._snippet(text, certainty)

    def _passed(self) -> Iterator[tuple[Node, Text, Mapping[str, Any]]]:
        configured = self._settings.calls
        wrapped = set()
        calls = self._program.calls(_CALLS | {name.rpartition(".")[2] for name in configured})
        for call in sorted(calls, key=lambda call: call.name.endswith("Query") and not call.parameters):
            is_configured = any(f".{call.name}".endswith(f".{name}") for name in configured)
            last_name = call.name.rpartition(".")[2]
            if not is_configured and last_name not in _CALLS:
                continue
            is_sure = is_configured or (call.is_neo4j and last_name in _DRIVER_CALLS)
            for argument in self._query_arguments(call, is_configured):
                for text in self._texts.of(argument):
                    if last_name == "Query" and text in wrapped:
                        continue  # the call that it is passed to knows its parameters
                    if text.value.strip() and (is_sure or _is_cypher(text.value)):
                        wrapped.add(text)
                        yield argument, text, call.parameters
        for name, value in self._program.keywords:
            if name in self._settings.keywords:
                yield from ((value, text, {}) for text in self._texts.of(value) if text.value.strip())

    def _query_arguments(self, call: Call, is_configured: bool) -> Sequence[Node]:
        """Once a query is given by position, a keyword such as `text` is one of its parameters."""
        first = call.arguments[:1]
        if first and (call.is_neo4j or not self._is_unknown(first[0])) and not is_configured:
            return first
        named = [call.keywords[name] for name in QUERY_ARGUMENTS if name in call.keywords]
        if not is_configured:
            return named or first
        # A team's own function often takes the session first.
        known = [each for each in call.arguments if not self._is_unknown(each)]
        queries = [each for each in known if any(_is_cypher(text.value) for text in self._texts.of(each))]
        return queries[:1] or named or known[:1] or call.arguments[-1:]

    def _is_unknown(self, node: Node) -> bool:
        return all(text.is_unknown for text in self._texts.of(node))

    def _loose(self, passed: list[Text]) -> tuple[list[tuple[Text, str]], set[Node], set[Node]]:
        """The texts that look like Cypher, each with its name; the strings inside them; and those joined to others."""
        loose = []
        inlined: set[Node] = set().union(*(text.inlined for text in passed))
        hidden: set[Node] = set().union(*(text.hidden for text in passed))
        grown = {
            node: name
            for (scope, name), node in self._program.last_uses.items()
            if any(binding.kind == "append" for binding in scope.bindings.get(name, ()))
        }
        for node, name in (self._program.strings | grown).items():
            for text in self._texts.of(node):
                value = text.value
                if self._is_marked(text) or (_is_cypher(value) and _is_no_prose(value)):
                    loose.append((text, name))
                    inlined |= text.inlined
                    hidden |= text.hidden
                # A log message or a prompt that quotes a query does not make it a fragment.
                elif (text.inlined or text.hidden) and (value.lstrip().startswith(HOLE) or _starts_a_clause(value)):
                    hidden |= text.inlined | text.hidden
        return loose, inlined, hidden

    def _is_marked(self, text: Text) -> bool:
        first = text.parts[0] if text.parts else None
        if isinstance(first, Literal) and (first.node in self._marked or _MARK_INSIDE.match(first.text)):
            return True
        return text.root in self._marked and not text.is_unknown

    def _certainty(self, text: Text, name: str) -> Certainty:
        if self._is_marked(text):  # people mark fragments too, to have them coloured
            is_fragment = first_word(text.value).upper() in _CONTINUES or is_bare_pattern(text.value)
            return "fragment" if is_fragment else "certain"
        if _FRAGMENT_NAME.search(name):
            return "fragment"
        if _SEARCH_CALL.fullmatch(name):
            return "sought"
        return "named" if _QUERY_NAME.search(name) else "likely"

    def _snippet(self, text: Text, certainty: Certainty, parameters: Mapping[str, Any] | None = None) -> Snippet:
        program = self._program
        pieces: list[Piece] = []
        for part in text.parts:
            if isinstance(part, Literal):
                if part.node not in self._runs:
                    self._runs[part.node] = [Excerpt(run) for run in program.pieces(part.node)]
                pieces += self._runs[part.node][part.number].cut(part.offset, part.offset + len(part.text))
            else:
                at = pieces[-1].end if pieces else program.extent(text.root)[0]
                pieces.append(Piece(part.text, at, at, is_hole=True))
        excerpt = Excerpt(pieces)
        hole = next((part for part in text.parts if isinstance(part, Hole) and part.outside is not None), None)
        literals = [part.node for part in text.parts if isinstance(part, Literal)]
        return Snippet(
            excerpt.with_holes(program.placeholders) if program.placeholders else excerpt,
            "script" if parameters is None else "statement",
            certainty,
            parameters,
            self._ignored_at([text.root, *literals[:1], *([hole.site] if hole else [])]),
            reserved=program.reserved,
            injection=hole and Injection(program.source_of(hole.outside), *program.extent(hole.site)),
        )

    def _read_comments(self, read_comment: ReadComment) -> None:
        text = self._program.text
        marks = []
        for start, end in self._program.comments():
            span = self._source.span(start, end)
            alone = not text[start - span.column + 1 : start].strip()
            if _MARK.search(text[start:end]):
                marks.append((start, span.line, alone or text.startswith("/*", start)))
            directives = read_comment(text[start:end], start, end)
            # A comment on a line of its own is about the line after it.
            line = self._line(end) + 1 if alone else span.line
            if alone:
                directives |= self._ignored.pop(span.line, frozenset())
            if directives:
                self._ignored[line] = self._ignored.get(line, frozenset()) | directives
        if marks:
            self._mark(marks)

    def _mark(self, marks: list[tuple[int, int, bool]]) -> None:
        """For each mark, the outermost string that ends before it on its line or, failing that, the next one."""
        extents = {node: self._program.extent(node) for node in self._program.strings if not self._is_unknown(node)}
        strings = sorted(extents, key=lambda node: (extents[node][0], -extents[node][1]))
        by_last_line = {self._line(extents[node][1]): node for node in reversed(strings)}
        for start, line, looks_ahead in marks:
            index = bisect_left(strings, start, key=lambda node: extents[node][0])
            if not looks_ahead and line in by_last_line:
                self._marked.add(by_last_line[line])
            elif index < len(strings) and self._line(extents[strings[index]][0]) <= line + _REACH:
                self._marked.add(strings[index])

    def _ignored_at(self, nodes: list[Node]) -> frozenset[Directive]:
        """The directives on the first or last line of these expressions, or on the first of their statements."""
        if not self._ignored:
            return frozenset()
        extent, places = self._program.extent, self._program.places
        offsets = [offset for node in nodes for offset in extent(node)]
        offsets += [extent(places[node].statement)[0] for node in nodes if node in places]
        return frozenset().union(*(self._ignored.get(self._line(offset), ()) for offset in offsets))

    def _line(self, offset: int) -> int:
        return self._source.span(offset, offset).line


def _is_cypher(value: str) -> bool:
    return opens_like_cypher(value) or (value.lstrip().startswith(HOLE) and bool(_HAS_CLAUSES.search(value)))


def _is_no_prose(value: str) -> bool:
    """A sentence can start with "Create (or update)", so without capitals it takes a pattern to be Cypher."""
    return first_word(value).isupper() or bool(_HAS_PATTERN.search(value))


def _starts_a_clause(value: str) -> bool:
    word = first_word(value)
    return word.isupper() and bool(word in _CONTINUES or clause_words(word))
