"""Python source, read with the standard parser."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from cypherguard.lint.code import program as p
from cypherguard.lint.code.program import Binding, Namespace, Place
from cypherguard.lint.code.python_literals import literal_pieces
from cypherguard.lint.code.search import MARK_WORDS, Search, may_hold_queries, may_open_query
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Piece, ReadComment, Snippet, UnreadableSource

_LINE_END = re.compile(r"\r\n?|\n")
_DRIVER_MAKERS = frozenset({"driver", "session", "begin_transaction"})
# These change at most the space around a query.
_TRANSPARENT_CALLS = frozenset({"Query", "cast", "cleandoc", "dedent", "str"})
_TRANSPARENT_METHODS = frozenset({"strip", "lstrip", "rstrip", "substitute", "safe_substitute"})
_PURE_CALLS = frozenset({"sorted", "list", "tuple", "set", "repr", "dumps"})
_BUILDERS = frozenset({"format", "format_map", "replace", "join", "Template"})
_FORMAT_FIELD = re.compile(r"(?P<literal>[{}])(?P=literal)|\{(?:(?P<key>\w+)\}|[^{}]*\})")
_DOLLAR_FIELD = re.compile(r"\$(?P<literal>\$)|\$(?:\w+|\{\w+\})")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> list[Snippet]:
    if not may_hold_queries(text, settings):
        return []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the user's escapes
        try:
            return list(Search(_Python(text), settings, read_comment).snippets())
        except SyntaxError as error:
            raise UnreadableSource(f"line {error.lineno or 1}: this Python cannot parse it: {error.msg}") from None
        except (ValueError, RecursionError, MemoryError, tokenize.TokenError):
            raise UnreadableSource("this Python cannot parse it") from None


def parses(text: str) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


class _Python(p.Program):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._has_marks = bool(MARK_WORDS.search(text))
        self._calls: list[tuple[str, ast.Call]] = []
        self._from_driver: set[str] = set()  # the names that are imported from `neo4j`
        self._count = 0
        self._block(ast.parse(text).body, Namespace(), ())

    # One pass over the tree

    def _block(self, statements: Sequence[ast.AST], scope: Namespace, branch: tuple[int, ...], name: str = "") -> None:
        """`name` is that of the function, which is the best name for what it returns."""
        for node in statements:
            self._count += 1
            place = Place(scope, self._count, branch, node)
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                continue  # a docstring
            self._statement(node, place, name)

    def _statement(self, node: Any, place: Place, name: str) -> None:
        scope, branch = place.scope, place.branch
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            inner = Namespace(scope, isinstance(node, ast.ClassDef))
            self._expressions(node.decorator_list, place, "")
            if isinstance(node, ast.ClassDef):
                self.owners[node.name] = inner
            else:
                self._arguments(node.args, place._replace(scope=inner))
            self._block(node.body, inner, branch, node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            if node.value:
                self._assignment(node, place)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            if any(module.partition(".")[0] == "neo4j" for module in modules):
                self._from_driver.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            for variable in node.names:
                if outer := self.scope_of([variable], place):
                    outer.bindings[variable].append(Binding(place, None))
        else:
            self._compound(node, place, name)

    def _compound(self, node: Any, place: Place, name: str) -> None:
        if isinstance(node, ast.For | ast.AsyncFor):
            self._bind(node.target, Binding(place, node.iter, "each"))
        for item in getattr(node, "items", ()):
            self._bind(item.optional_vars, Binding(place, item.context_expr))
        for field in node._fields:
            value = getattr(node, field)
            if field in ("body", "orelse", "finalbody", "handlers", "cases"):
                is_certain = isinstance(node, ast.With | ast.AsyncWith) or field == "finalbody"
                self._count += 1
                self._block(value, place.scope, place.branch if is_certain else (*place.branch, self._count), name)
            elif field != "target":
                self._expressions([value], place, name if isinstance(node, ast.Return) else "")

    def _assignment(self, node: Any, place: Place) -> None:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        path = _path(targets[0])
        self._expressions([node.value], place, path[-1] if path else "")
        operands = _operands(node.value)
        if len(operands) > 1 and path and _path(operands[0]) == path:  # `query = query + ...`
            self.strings.pop(node.value, None)
            for operand in operands[1:]:
                self.bind(path, Binding(place, operand, "append"))
            return
        for target in targets:
            self._bind(target, Binding(place, node.value, "append" if isinstance(node, ast.AugAssign) else "set"))

    def _bind(self, target: ast.expr | None, binding: Binding) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                self._bind(each, Binding(binding.place, None))
        elif target:
            self.bind(_path(target), binding)

    def _arguments(self, arguments: ast.arguments, place: Place) -> None:
        self._expressions([arguments.defaults, arguments.kw_defaults], place, "")
        for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, arguments.vararg, arguments.kwarg):
            if each:
                is_number = isinstance(each.annotation, ast.Name) and each.annotation.id in ("int", "float", "bool")
                self.bind([each.arg], Binding(place._replace(order=0), None, "number" if is_number else "set"))

    def _expressions(self, roots: list[Any], place: Place, name: str) -> None:
        """Note the strings, variables and calls. Most of the time on a large repository is spent here."""
        stack, places, strings = list(roots), self.places, self.strings
        while stack:
            node = stack.pop()
            kind = type(node)
            if kind is ast.Constant:
                if type(node.value) is str and (self._has_marks or may_open_query(node.value)):
                    strings[node], places[node] = name, place
            elif kind is ast.Name:
                places[node] = place
                self.last_uses[place.scope, node.id] = node
            elif kind is list:
                stack += node
            elif kind is ast.Attribute:
                places[node] = place
                stack.append(node.value)
            elif kind is ast.Call:
                self._call(node, place, name)
            elif kind is ast.JoinedStr:
                strings[node], places[node] = name, place
                stack += [part.value for part in node.values if type(part) is ast.FormattedValue]
            elif kind is ast.BinOp and type(node.op) in (ast.Add, ast.Mod):
                strings[node], places[node] = name, place
                stack += _operands(node) if type(node.op) is ast.Add else (node.left, node.right)
            elif kind is ast.Dict:
                self._dictionary(node, place, name)
            elif kind is ast.Lambda or kind in _COMPREHENSIONS:
                self._inner_scope(node, place, name)
            elif kind is ast.Compare and type(node.ops[0]) in (ast.In, ast.NotIn):
                self._expressions([node.left], place, "contains")
                stack += node.comparators
            elif kind is ast.NamedExpr:
                self._bind(node.target, Binding(place, node.value))
                stack.append(node.value)
            else:
                stack += [getattr(node, field) for field in _fields(node.__class__)]

    def _call(self, node: ast.Call, place: Place, name: str) -> None:
        called = _last_name(node.func)
        self._calls.append((called, node))
        self.places[node] = place
        if called in _BUILDERS:
            self.strings[node] = name
        elif called in ("append", "extend", "insert", "add") and node.args and len(path := _path(node.func)) == 2:
            if path[0] in place.scope.bindings:
                self.bind(path[:1], Binding(place, node.args[-1], "add"))
            called = path[0]
        self._expressions([node.func], place, name)
        self._expressions(node.args, place, name if called in _TRANSPARENT_CALLS else called)
        for keyword in node.keywords:
            self.keywords.append((keyword.arg or "", keyword.value))
            self._expressions([keyword.value], place, keyword.arg or "")

    def _dictionary(self, node: ast.Dict, place: Place, name: str) -> None:
        for key, value in zip(node.keys, node.values, strict=True):
            word = key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else ""
            self.keywords.append((word, value))
            self._expressions([value], place, f"{name}.{word}")

    def _inner_scope(self, node: Any, place: Place, name: str) -> None:
        """A lambda or a comprehension. Its own variables hide those around it."""
        inner = place._replace(scope=Namespace(place.scope), order=place.order + 1)
        if isinstance(node, ast.Lambda):
            self._arguments(node.args, inner)
        for loop in getattr(node, "generators", ()):
            self._bind(loop.target, Binding(inner._replace(order=0), loop.iter, "each"))
        self._expressions([getattr(node, field) for field in node._fields if field != "args"], inner, name)

    # What the search asks

    def form(self, node: ast.expr) -> p.Form:
        match node:
            case ast.Constant(value=str() | int() | float() as value):
                return p.Joined([p.Run(0, str(value))])
            case ast.JoinedStr(values=values):
                runs, parts = _runs(node), [part for part in values if isinstance(part, ast.FormattedValue)]
                fields = [part if part.conversion != -1 or part.format_spec else part.value for part in parts]
                pairs = zip([p.Run(*run) for run in enumerate(runs)], [*fields, None], strict=True)
                return p.Joined([part for pair in pairs for part in pair if part is not None])
            case ast.BinOp(op=ast.Add()):
                return p.Joined(_operands(node))
            case ast.BinOp(op=ast.Mod(), left=template, right=right):
                return p.Formatted(
                    template, p.PRINTF, _arguments(right.elts if isinstance(right, ast.Tuple) else [right])
                )
            case ast.IfExp(body=body, orelse=orelse):
                return p.Either([body, orelse])
            case ast.BoolOp(values=options):
                return p.Either(options)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items) | ast.Dict(values=items):
                return p.Items(items)
            case ast.ListComp(elt=inner) | ast.GeneratorExp(elt=inner) | ast.FormattedValue(value=inner):
                return p.Computed([inner])
            case ast.Subscript(value=inner):
                return p.Computed([inner])
            case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.Constant():
                return p.HARMLESS
            case ast.Call():
                return self._call_form(node)
        return p.Variable(path) if (path := _path(node)) else p.UNKNOWN

    def _call_form(self, node: ast.Call) -> p.Form:
        name, arguments = _last_name(node.func), node.args
        subject = node.func.value if isinstance(node.func, ast.Attribute) else None
        if name in _TRANSPARENT_CALLS and arguments:
            return p.Either([arguments[-1 if name == "cast" else 0]])
        if name == "Template" and arguments:
            return p.Formatted(arguments[0], _DOLLAR_FIELD, None)
        if p.HARMLESS_CALL.match(name):
            return p.HARMLESS
        if name in _PURE_CALLS:
            return p.Computed(arguments)
        if p.BUILDER_CALL.match(name) and (given := [*arguments, *(keyword.value for keyword in node.keywords)]):
            return p.Computed(given)
        if subject is None:
            return p.UNKNOWN
        if name in _TRANSPARENT_METHODS:
            return p.Either([subject])
        if name in ("format", "format_map"):
            named = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
            return p.Formatted(subject, _FORMAT_FIELD, _arguments(arguments) | named)
        match name, arguments:
            case "replace", [ast.Constant(value=str(old)), new] if old.strip():
                return p.replacing(subject, old, new)
            case "join", [items]:
                return p.Separated(items, subject)
        return p.Computed([subject, *arguments])

    def calls(self, names: frozenset[str]) -> Iterator[p.Call]:
        for name, node in self._calls:
            if name in names:
                keywords = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
                dotted = ".".join(_path(node.func)) or name
                yield p.Call(dotted, node.args, keywords, _parameters(node.args, keywords), self._is_driver(node))

    def _is_driver(self, call: ast.Call) -> bool:
        if not self._from_driver:
            return False
        if _last_name(call.func) == "Query":
            return _path(call.func) == ("neo4j", "Query") or (
                isinstance(call.func, ast.Name) and "Query" in self._from_driver
            )
        if not isinstance(call.func, ast.Attribute):
            return False
        path = _path(call.func.value)
        scope = self.scope_of(path, self.places[call]) if path else None
        makers = {_last_name(binding.value) for binding in scope.bindings.get(path[-1], ())} if scope else set()
        return bool(p.DRIVER_NAME.fullmatch(_last_name(call.func.value)) or makers & _DRIVER_MAKERS)

    def comments(self) -> Iterator[tuple[int, int]]:
        if self._has_marks or "cypherguard:" in self.text:
            for token in tokenize.generate_tokens(io.StringIO(self.text, newline=None).readline):
                if token.type == tokenize.COMMENT:
                    start = self._line_starts[token.start[0] - 1] + token.start[1]
                    yield start, start + len(token.string)

    def extent(self, node: ast.expr) -> tuple[int, int]:
        if not hasattr(node, "lineno"):  # a `case`
            return 0, 0
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno or 1, node.end_col_offset or 0)

    def pieces(self, node: ast.Constant | ast.JoinedStr) -> list[list[Piece]]:
        return literal_pieces(self.text, *self.extent(node), _runs(node))

    def source_of(self, node: ast.expr) -> str:
        return ast.unparse(node)  # before Python 3.12, places inside an f-string are not reliable

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *[found.end() for found in _LINE_END.finditer(self.text)]]

    def _offset(self, line: int, byte_column: int) -> int:
        start = self._line_starts[min(line, len(self._line_starts)) - 1]
        return start + len(self.text[start : start + byte_column].encode()[:byte_column].decode(errors="ignore"))


_COMPREHENSIONS = frozenset({ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp})


@cache
def _fields(kind: Any) -> tuple[str, ...]:
    """The fields of a kind of node that can hold expressions."""
    return tuple(field for field in getattr(kind, "_fields", ()) if field not in ("ctx", "op", "ops", "type_comment"))


def _runs(node: ast.Constant | ast.JoinedStr) -> list[str]:
    runs = [""]
    for part in node.values if isinstance(node, ast.JoinedStr) else [node]:
        if isinstance(part, ast.Constant):
            runs[-1] += str(part.value)
        else:
            runs.append("")
    return runs


def _operands(node: ast.expr) -> list[ast.expr]:
    operands = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        operands.append(node.right)
        node = node.left
    return [node, *reversed(operands)]


def _arguments(values: Sequence[ast.expr]) -> dict[str, ast.expr]:
    """By position, unless a `*` hides the positions."""
    return {} if any(isinstance(value, ast.Starred) for value in values) else {str(i): v for i, v in enumerate(values)}


def _path(node: ast.expr) -> tuple[str, ...]:
    """The parts of `a.b.c`, or none if it is not such a name."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return (node.id, *reversed(names)) if isinstance(node, ast.Name) else ()


def _last_name(node: ast.expr | None) -> str:
    """The `c` of `a.b.c` or of `a.b.c()`."""
    while isinstance(node, ast.Call | ast.Await):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _parameters(arguments: Sequence[ast.expr], keywords: dict[str, ast.expr]) -> dict[str, Any]:
    """The parameters that a call gives as literals."""
    given = dict(keywords)
    for mapping in (*arguments[1:2], *(given.pop(name, None) for name in ("parameters", "parameters_", "params"))):
        if isinstance(mapping, ast.Dict):
            pairs = zip(mapping.keys, mapping.values, strict=True)
            given = {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)} | given
    return {
        name: node.value
        for name, node in given.items()
        if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float) and not name.endswith("_")
    }
