"""What string an expression holds, as far as the source of one file shows it."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

Position = tuple[int, int]
_SCOPES = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
# These change at most the space around a query.
_TRANSPARENT_CALLS = frozenset({"Query", "cast", "cleandoc", "dedent", "str"})
_TRANSPARENT_METHODS = frozenset({"strip", "lstrip", "rstrip"})
_MAX_DEPTH, _MAX_PARTS = 40, 1000


class Literal(NamedTuple):
    node: ast.expr
    value: str


class Text(NamedTuple):
    """The literals that a string starts with or is made of. `built` is where run-time values are put into it."""

    parts: tuple[Literal, ...] = ()
    complete: bool = False
    built: ast.expr | None = None

    @property
    def value(self) -> str:
        return "".join(part.value for part in self.parts)


class _Binding(NamedTuple):
    position: Position
    value: ast.expr | None  # None for an argument, an import, a loop variable and the like
    appends: bool = False


class Values:
    """Follows names and class attributes to the strings that were assigned to them."""

    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self._scope: dict[ast.AST, ast.AST] = {}
        self._statement_line: dict[ast.AST, int] = {tree: 1}
        self._bindings: dict[tuple[ast.AST, str], list[_Binding]] = defaultdict(list)
        self._uses: dict[tuple[ast.AST, str], list[Position]] = defaultdict(list)
        self._classes = {node.name: node for node in self.nodes if isinstance(node, ast.ClassDef)}
        self._texts: dict[ast.expr, list[Text]] = {}
        assigned: dict[ast.AST, _Binding] = {}
        for node in self.nodes:  # parents come first
            for child in ast.iter_child_nodes(node):
                self._scope[child] = node if isinstance(node, _SCOPES) else self._scope[node]
                self._statement_line[child] = (
                    child.lineno if isinstance(child, ast.stmt) else self._statement_line[node]
                )
            self._record(node, assigned)
        for bindings in self._bindings.values():
            bindings.sort(key=lambda binding: binding.position)
        for uses in self._uses.values():
            uses.sort()

    def _record(self, node: ast.AST, assigned: dict[ast.AST, _Binding]) -> None:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr):
            binding = _Binding(
                (node.end_lineno or 0, node.end_col_offset or 0), node.value, type(node) is ast.AugAssign
            )
            assigned.update(dict.fromkeys(node.targets if isinstance(node, ast.Assign) else [node.target], binding))
        elif isinstance(node, ast.withitem) and node.optional_vars:
            assigned[node.optional_vars] = _Binding(_position(node.optional_vars), node.context_expr)
        elif isinstance(node, ast.arg):
            self._bindings[self._scope[node], node.arg].append(_Binding(_position(node), None))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            self._uses[self._scope[node], node.id].append(_position(node))
        elif isinstance(node, ast.Name):
            self._bindings[self._scope[node], node.id].append(assigned.get(node, _Binding(_position(node), None)))
        elif isinstance(node, ast.Attribute) and node in assigned and (owner := self._class_of(node)):
            self._bindings[owner, node.attr].append(assigned[node])

    def statement_start(self, node: ast.expr) -> int:
        """The first line of the statement that holds `node`."""
        return self._statement_line[node]

    def assigned(self, node: ast.expr) -> list[ast.expr]:
        """The expressions that a name may stand for here."""
        return [binding.value for binding in self._reaching(node)[0] if binding.value]

    def texts(self, node: ast.expr, depth: int = 0) -> list[Text]:
        """Each string that `node` may hold."""
        if node not in self._texts:
            self._texts[node] = [Text()]  # what a cycle sees
            if depth < _MAX_DEPTH:
                self._texts[node] = list(dict.fromkeys(self._work_out(node, depth + 1))) or [Text()]
        return self._texts[node]

    def _work_out(self, node: ast.expr, depth: int) -> list[Text]:
        match node:
            case ast.Constant(value=str(value)):
                return [Text((Literal(node, value),), complete=True)]
            case ast.JoinedStr(values=values):
                value = "".join(str(part.value) if isinstance(part, ast.Constant) else "x" for part in values)
                plain = all(isinstance(part, ast.Constant) for part in values)
                return [Text((Literal(node, value),), plain, None if plain else node)]
            case ast.IfExp(body=body, orelse=orelse):
                return [*self.texts(body, depth), *self.texts(orelse, depth)]
            case ast.BinOp(op=ast.Add()):
                return [self._sum(node, depth)]
            case (
                ast.BinOp(op=ast.Mod(), left=template)
                | ast.Call(func=ast.Attribute(value=template, attr="format" | "format_map" | "replace"))
            ):
                return [Text(text.parts, built=node) for text in self.texts(template, depth) if text.parts]
            case ast.Call(func=ast.Attribute(value=subject, attr=method), args=[]) if method in _TRANSPARENT_METHODS:
                return self.texts(subject, depth)
            case ast.Call(func=function, args=[*_, _]) if last_name(function) in _TRANSPARENT_CALLS:
                return self.texts(node.args[-1 if last_name(function) == "cast" else 0], depth)
        bindings, everywhere = self._reaching(node)
        if any(binding.appends for binding in bindings):
            # Which pieces are appended depends on the path that the program takes.
            pieces = [text for binding in everywhere if binding.value for text in self.texts(binding.value, depth)]
            return [Text(pieces[0].parts, built=text.built) for text in pieces if text.built][:1]
        return [text for binding in bindings if binding.value for text in self.texts(binding.value, depth)]

    def _sum(self, node: ast.expr, depth: int) -> Text:
        operands, left = [], node
        while isinstance(left, ast.BinOp) and isinstance(left.op, ast.Add):
            operands.append(left.right)
            left = left.left
        parts: list[Literal] = []
        complete, built = True, None
        for operand in (left, *reversed(operands)):
            texts = self.texts(operand, depth)
            complete &= len(texts) == 1 and texts[0].complete and len(self._reaching(operand)[1]) <= 1
            built = built or texts[0].built or (None if texts[0].parts else node)
            parts += texts[0].parts
            if len(parts) > _MAX_PARTS:
                return Text()
        return Text(tuple(parts), complete, built) if parts else Text()

    def _reaching(self, node: ast.expr) -> tuple[list[_Binding], list[_Binding]]:
        """The bindings that may be in force at `node`, and all the bindings of that variable."""
        if isinstance(node, ast.Attribute) and (owner := self._class_of(node)):
            return (self._bindings.get((owner, node.attr), []),) * 2
        if not isinstance(node, ast.Name):
            return [], []
        scope = self._scope[node]
        if bindings := self._bindings.get((scope, node.id)):
            # Those since the name was last read (each branch of an `if`), or else the latest.
            uses = self._uses[scope, node.id]
            index = bisect_left(uses, _position(node))
            last = bisect_left(bindings, _position(node), key=lambda binding: binding.position)
            first = bisect_left(bindings, uses[index - 1], key=lambda binding: binding.position) if index else 0
            return bindings[max(min(first, last - 1), 0) : last], bindings
        while scope in self._scope:
            scope = self._scope[scope]
            if not isinstance(scope, ast.ClassDef) and (bindings := self._bindings.get((scope, node.id))):
                return bindings, bindings
        return [], []

    def _class_of(self, node: ast.Attribute) -> ast.AST | None:
        """The class whose attribute `self.x`, `cls.x` or `Queries.x` is."""
        if not isinstance(node.value, ast.Name):
            return None
        if node.value.id not in ("self", "cls"):
            return self._classes.get(node.value.id)
        scope = self._scope.get(node)
        while scope and not isinstance(scope, ast.ClassDef):
            scope = self._scope.get(scope)
        return scope


def last_name(node: ast.expr) -> str:
    """The `c` of `a.b.c` or of `a.b.c()`."""
    while isinstance(node, ast.Call | ast.Await):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _position(node: ast.expr | ast.arg) -> Position:
    return node.lineno, node.col_offset
