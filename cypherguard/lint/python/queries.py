"""Which strings of a module are Cypher."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from cypherguard.diagnostics import Diagnostic
from cypherguard.lint.python.literals import PythonSource
from cypherguard.lint.python.values import Text, Values, last_name
from cypherguard.lint.script import skip_blank
from cypherguard.lint.snippet import Snippet, UnreadableSource
from cypherguard.lint.suppression import read_directive
from cypherguard.syntax import Source

_MAY_HOLD_QUERIES = re.compile(r"\.\s*run\b|execute_query|Query|(?i:language\s*=\s*cypher)")
_MARK = re.compile(r"#\s*language\s*=\s*cypher\b", re.IGNORECASE)
# `run`, `execute_query` and `Query` are common names. Where the call is not plainly the driver's, a string counts
# only if it opens in a way that SQL and shell commands do not.
_OPENS_LIKE_CYPHER = re.compile(
    r"""(?:(?:EXPLAIN|PROFILE|OPTIONAL)\s+)*
    (?: (?:MATCH|MERGE|CREATE)\s*(?:\w+\s*=\s*\w*\s*)?\( | UNWIND\s+[$\[] | LOAD\s+CSV\b | CYPHER\s+\d
      | CALL\s*(?:\{|\([\w\s,*]*\)\s*\{|(?:db|dbms|apoc|gds)\.)
      | CREATE\s+(?:\w+\s+)?(?:INDEX|CONSTRAINT)\s[^()]{0,200}\bFOR\s*\(
      | (?:WITH|UNWIND|USE)\s.{0,500}?\b(?:MATCH|MERGE)\s*\( )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_DRIVER_NAME = re.compile(r"_*(?:neo4j_|graph_)?(?:driver|session|tx|txn|transaction)")
_DRIVER_MAKERS = frozenset({"driver", "session", "begin_transaction"})
_REACH = 3  # lines from a mark to its string: another comment and an opening bracket may stand between


def snippets(text: str, problems: list[Diagnostic]) -> list[Snippet]:
    """Each query once for every different set of literal parameters."""
    if not _MAY_HOLD_QUERIES.search(text):
        return []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the user's escapes
        try:
            return list(_Module(text, problems).snippets())
        except SyntaxError as error:
            raise UnreadableSource(f"line {error.lineno or 1}: this Python cannot parse it: {error.msg}") from None
        except (ValueError, RecursionError, MemoryError, tokenize.TokenError):
            raise UnreadableSource("this Python cannot parse it") from None


class _Module:
    def __init__(self, text: str, problems: list[Diagnostic]) -> None:
        self._values = Values(ast.parse(text))
        self._python, self._source, self._problems = PythonSource(text), Source(text), problems
        imports = [node for node in self._values.nodes if _imports_driver(node)]
        self._imports_driver = bool(imports)
        self._imports_query = any(
            alias.name == "Query" for node in imports if isinstance(node, ast.ImportFrom) for alias in node.names
        )
        self._marks: list[tuple[int, bool]] = []  # the line of each mark, and whether it has that line to itself
        self._ignored: dict[int, frozenset[str]] = {}
        if "cypherguard:" in text or _MARK.search(text):
            self._read_comments(text)

    def snippets(self) -> Iterator[Snippet]:
        calls = list(self._passed())
        # A string that goes on to be filled in or added to is no query by itself.
        used = {part.node for text, _ in calls for part in text.parts} | self._templates()
        marked = [(text, None) for text in self._marked() if not all(part.node in used for part in text.parts)]
        seen = set()
        for text, call in [*calls, *marked]:
            parameters = _parameters(call) if call else {}
            if (key := (text, repr(parameters))) in seen:
                continue
            seen.add(key)
            ignored = self._ignored_at(text.built or text.parts[0].node)
            if text.complete:
                pieces = [piece for part in text.parts for piece in self._python.pieces(*part)]
                yield Snippet(
                    pieces, is_script=not call, parameters=parameters, ignored=ignored, reserved="\r\n\\'\"{}"
                )
            elif text.built and ignored.isdisjoint({"file", "built-query"}):
                span = self._source.span(*self._python.extent(text.built))
                message = "This query is put together from strings, so it cannot be checked."
                hint = "Pass values as $parameters."
                self._problems.append(Diagnostic("file", "built-query", "warning", message, span, hint))

    def _passed(self) -> Iterator[tuple[Text, ast.Call]]:
        calls = [node for node in self._values.nodes if isinstance(node, ast.Call)]
        wrapped = set()
        for call in sorted(calls, key=lambda call: last_name(call.func) == "Query"):
            name = last_name(call.func)
            if name != "Query" and not (name in ("run", "execute_query") and isinstance(call.func, ast.Attribute)):
                continue
            keywords = [keyword.value for keyword in call.keywords if keyword.arg in ("query", "query_", "text")]
            for argument in [*call.args, *keywords][:1]:
                for text in self._values.texts(argument):
                    if name == "Query" and text in wrapped:
                        continue  # the call that it is passed to knows its parameters
                    if text.value.strip() and (self._is_driver(call.func) or _opens_like_cypher(text.value)):
                        wrapped.add(text)
                        yield text, call

    def _is_driver(self, function: ast.expr) -> bool:
        if not self._imports_driver:
            return False
        if last_name(function) == "Query":
            return ast.unparse(function) == "neo4j.Query" or (isinstance(function, ast.Name) and self._imports_query)
        assert isinstance(function, ast.Attribute)
        makers = {last_name(value) for value in self._values.assigned(function.value)}
        return bool(_DRIVER_NAME.fullmatch(last_name(function.value)) or makers & _DRIVER_MAKERS)

    def _templates(self) -> set[ast.expr]:
        if not self._marks:
            return set()
        texts = [self._values.texts(node) for node in self._values.nodes if isinstance(node, ast.Call | ast.BinOp)]
        marked = {text.built for text in self._marked()} - {None}
        return {
            part.node
            for each in texts
            for text in each
            if text.built and text.built not in marked
            for part in text.parts
        }

    def _marked(self) -> Iterator[Text]:
        """For each mark, the outermost string that starts on its line or, if it stands alone, the first one after."""
        if not self._marks:
            return
        strings = [
            node
            for node in self._values.nodes
            if isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp | ast.Call)
            and self._values.texts(node)[0].parts
        ]
        strings.sort(key=lambda node: (node.lineno, node.col_offset))  # stable: a parent stays before its child
        keys = {key for node in self._values.nodes if isinstance(node, ast.Dict) for key in node.keys}
        strings = [node for node in strings if node not in keys]
        by_last_line = {node.end_lineno: node for node in reversed(strings)}
        for line, alone in self._marks:
            index = bisect_left(strings, line, key=lambda node: node.lineno)
            following = strings[index] if index < len(strings) and strings[index].lineno <= line + _REACH else None
            if node := (None if alone else by_last_line.get(line)) or following:
                yield from self._values.texts(node)

    def _read_comments(self, text: str) -> None:
        for token in tokenize.generate_tokens(io.StringIO(text, newline=None).readline):
            if token.type == tokenize.COMMENT:
                line, column = token.start
                alone = not token.line[:column].strip()
                if _MARK.search(token.string):
                    self._marks.append((line, alone))
                start = self._python.offset(line, 0) + column
                span = self._source.span(start, start + len(token.string))
                words = read_directive(token.string, span, self._problems)
                # A comment on a line of its own is about the line after it.
                self._ignored[line + alone] = self._ignored.get(line + alone, frozenset()) | words
                if alone:
                    self._ignored[line + 1] |= self._ignored.pop(line, frozenset())

    def _ignored_at(self, node: ast.expr) -> frozenset[str]:
        first, last = self._values.statement_start(node), node.end_lineno or node.lineno
        return frozenset().union(*(self._ignored.get(line, ()) for line in (first, node.lineno, last)))


def _imports_driver(node: ast.AST) -> bool:
    if isinstance(node, ast.Import):
        return any(alias.name.partition(".")[0] == "neo4j" for alias in node.names)
    return isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "neo4j"


def _opens_like_cypher(value: str) -> bool:
    return bool(_OPENS_LIKE_CYPHER.match(value, skip_blank(value, 0)))


def _parameters(call: ast.Call) -> dict[str, Any]:
    """The parameters that a call gives as literals."""
    given = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    for mapping in (*call.args[1:2], given.pop("parameters", None), given.pop("parameters_", None)):
        if isinstance(mapping, ast.Dict):
            pairs = zip(mapping.keys, mapping.values, strict=True)
            given = {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)} | given
    return {
        name: node.value
        for name, node in given.items()
        if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float) and not name.endswith("_")
    }
