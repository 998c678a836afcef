"""What the languages that tree-sitter parses have in common: one pass over the tree, and backslash escapes."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Any, ClassVar

from cypherguard.lint.code import program as p
from cypherguard.lint.code.program import Binding, Namespace, Node, Place
from cypherguard.lint.snippet import MissingParser, Piece

# A node to visit, its statement, and the name that a string there is given or passed to.
Step = tuple[Node, Place, str]

_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_LONE_RETURN = re.compile(r"\r(?!\n)")  # it ends a line, but not in the grammars
_ESCAPE = re.compile(
    r"\\(?:\r\n|u([dD][89abAB]\w\w)\\u([dD][c-fC-F]\w\w)|u\{(10[\da-fA-F]{4}|[\da-fA-F]{1,5})\}"
    r"|u+([\da-fA-F]{4})|x([\da-fA-F]{2})|.)",
    re.DOTALL,
)
_CONDITIONAL = frozenset({"if_statement", "while_statement", "for_statement", "try_statement", "catch_clause"})
_CASES = frozenset({"switch_case", "switch_default", "switch_block_statement_group", "switch_rule"})
_NUMBER_TYPES = frozenset({"number", "boolean", "int", "long", "short", "double", "float", "Integer", "Long", "Double"})


@cache
def _parser(module: str, function: str) -> Any:
    try:
        tree_sitter, grammar = import_module("tree_sitter"), import_module(module)
    except ImportError:
        raise MissingParser from None
    return tree_sitter.Parser(tree_sitter.Language(getattr(grammar, function)()))


class TreeProgram(p.Program):
    """A subclass names its kinds of node, and has a method `_visit_KIND` for each that binds or calls something."""

    literals: ClassVar[frozenset[str]]
    functions: ClassVar[frozenset[str]]
    classes: ClassVar[frozenset[str]]
    wrappers: ClassVar[dict[str, int]]  # brackets and casts, with the index of the expression inside
    escapes: ClassVar[dict[str, str]] = {
        **dict(zip("nrtbf", "\n\r\t\b\f", strict=True)),
        **dict.fromkeys(("\n", "\r", "\r\n"), ""),
    }

    def __init__(self, text: str, module: str, function: str = "language") -> None:
        super().__init__(text)
        self._calls: list[p.Call] = []
        self._comments: list[tuple[int, int]] = []
        self._count = 0
        # With one byte for each character, the tree's offsets are those of the text.
        source = _LONE_RETURN.sub("\n", _NOT_ASCII.sub("_", text))
        root = _parser(module, function).parse(source.encode()).root_node
        stack: list[Step] = [(root, Place(Namespace(), 0, (), root), "")]
        while stack:
            node, place, name = stack.pop()
            stack += reversed(list(self._visit(node, self._place(node, place), name)))

    # One pass over the tree

    def _place(self, node: Node, outer: Place) -> Place:
        if node.type.endswith(("_statement", "_declaration", "_definition")):
            self._count += 1
            return outer._replace(order=self._count, statement=node)
        return outer

    def _visit(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        kind = node.type
        if kind.endswith("comment"):
            self._comments.append(self.extent(node))
        elif kind in self.literals:
            self._note_string(node, place, name)
        elif kind == "identifier":
            self.places[node] = place
            self.last_uses[place.scope, self.source_of(node)] = node
        elif kind in self.functions or kind in self.classes:
            return self._definition(node, place, name)
        elif kind in _CONDITIONAL:
            return [(child, self._branch(place), name) for child in node.named_children]
        elif kind in _CASES:
            place = self._branch(place)
        elif kind == "ERROR":  # nothing shows what a string is joined to
            name = "fragment"
        elif visit := getattr(self, f"_visit_{kind}", None):
            steps: Iterable[Step] = visit(node, place, name)
            return steps
        return _children(node, place, name)

    def _note_string(self, node: Node, place: Place, name: str) -> None:
        self.strings[node], self.places[node] = name, place

    def _branch(self, place: Place) -> Place:
        self._count += 1
        return place._replace(branch=(*place.branch, self._count))

    def _definition(self, node: Node, place: Place, name: str) -> list[Step]:
        inner = place._replace(scope=Namespace(place.scope, node.type in self.classes))
        name = self.field(node, "name") or name
        if inner.scope.is_class:
            self.owners[name] = inner.scope
        elif listed := node.child_by_field_name("parameters") or node.child_by_field_name("parameter"):
            for each in listed.named_children or [listed]:
                kind = "number" if self.field(each, "type").lstrip(": ") in _NUMBER_TYPES else "set"
                self._bind_all(each, Binding(inner._replace(order=0), None, kind))  # type: ignore[arg-type]
        return _children(node, inner, name)

    def _bind_all(self, pattern: Node, binding: Binding) -> None:
        """Bind a name to the value, or each name of a larger pattern to something unknown."""
        if path := self.path(pattern):
            self.bind(path, binding)
            return
        stack = [pattern]
        while stack:
            node = stack.pop()
            if node.type in ("identifier", "shorthand_property_identifier_pattern"):
                self.bind([self.source_of(node)], binding._replace(value=None))
            defaults = [node.child_by_field_name(field) for field in ("right", "value") if node.type != "pair_pattern"]
            stack += [child for child in node.named_children if child not in defaults]

    def _visit_binary_expression(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        if self.field(node, "operator") != "+":
            return _children(node, place, name)
        self._note_string(node, place, name)
        return [(operand, place, name) for operand in self._operands(node, with_comments=True)]

    def _visit_variable_declarator(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        return self._assign(node, place, node.child_by_field_name("name"), node.child_by_field_name("value"))

    def _visit_assignment_expression(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        path, operands = self.path(target), self._operands(value)
        if self.field(node, "operator") == "+=":
            self.bind(path, Binding(place, value, "append"))
            return _children(node, place, "".join(path[-1:]))
        if path and len(operands) > 1 and self.path(operands[0]) == path:
            for operand in operands[1:]:
                self.bind(path, Binding(place, operand, "append"))
            return [(operand, place, path[-1]) for operand in operands]
        return self._assign(node, place, target, value)

    def _assign(self, node: Node, place: Place, target: Node, value: Node | None) -> Iterable[Step]:
        if value:
            self._bind_all(target, Binding(place, value))
        else:  # declared here, and set further on
            place.scope.bindings.setdefault(self.source_of(target), [])
        name = "".join(self.path(target)[-1:])
        return [(child, place, name) for child in node.named_children if child != target]

    def _loop(self, node: Node, place: Place, name: str, variable: str, items: str) -> Iterable[Step]:
        inner = self._branch(place)
        self._bind_all(node.child_by_field_name(variable), Binding(inner, node.child_by_field_name(items), "each"))
        self.places[node.child_by_field_name(items)] = place
        return _children(node, inner, name)

    # What the search asks

    def form(self, node: Node) -> p.Form:
        kind, parts = node.type, self.parts(node)
        if kind in self.literals:
            runs = [p.Run(i, "".join(piece.text for piece in run)) for i, run in enumerate(self.pieces(node))]
            pairs = zip(runs, [*self._substitutions(node), None], strict=True)
            return p.Joined([part for pair in pairs for part in pair if part is not None])
        if kind in self.wrappers and parts:
            return p.Either([parts[self.wrappers[kind]]])
        if kind == "ternary_expression":
            return p.Either(parts[1:])
        if kind == "binary_expression":
            operator = self.field(node, "operator")
            if operator in ("||", "??", "&&"):
                return p.Either(parts[operator == "&&" :])
            return p.Joined(self._operands(node)) if operator == "+" else p.HARMLESS
        if kind.endswith(("number", "_literal", "true", "false", "null", "unary_expression", "update_expression")):
            return p.HARMLESS
        return p.Variable(path) if (path := self.path(node)) else self._form(node)

    @abstractmethod
    def _form(self, node: Node) -> p.Form:
        """The form of what only this language has."""

    def _call_form(self, subject: Node | None, name: str, arguments: Sequence[Node]) -> p.Form:
        if p.HARMLESS_CALL.match(name):
            return p.HARMLESS
        if p.BUILDER_CALL.match(name) and arguments:
            return p.Computed(arguments)
        if subject is None:
            return p.UNKNOWN
        if name in ("trim", "trimStart", "trimEnd", "strip", "stripIndent", "toString"):
            return p.Either([subject])
        if name in ("concat", "append"):
            return p.Joined([subject, *arguments])
        if name in ("replace", "replaceAll") and len(arguments) == 2:
            match self.form(arguments[0]):
                case p.Joined([p.Run(_, old)]) if old.strip():
                    return p.replacing(subject, old, arguments[1])
        return p.Computed([subject, *arguments])

    def calls(self, names: frozenset[str]) -> Iterator[p.Call]:
        return (call for call in self._calls if call.name.rpartition(".")[2] in names)

    def comments(self) -> list[tuple[int, int]]:
        return sorted(self._comments)

    def extent(self, node: Node) -> tuple[int, int]:
        return node.start_byte, node.end_byte

    def pieces(self, node: Node) -> list[list[Piece]]:
        quote = 3 if self.text.startswith('"""', node.start_byte) else 1
        holes = [at for each in node.named_children if each.type == "template_substitution" for at in self.extent(each)]
        bounds = [node.start_byte + quote, *holes, node.end_byte - quote]
        return [list(self._unescaped(start, end)) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]

    def _unescaped(self, start: int, end: int) -> Iterator[Piece]:
        for found in _ESCAPE.finditer(self.text, start, end):
            yield Piece(self.text[start : found.start()], start, found.start())
            if units := "".join(chr(int(digits, 16)) for digits in found.groups() if digits):
                yield Piece(units.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), *found.span())
            else:
                yield Piece(self.escapes.get(found[0][1:], found[0][1:]), *found.span())
            start = found.end()
        yield Piece(self.text[start:end], start, end)

    # Reading nodes

    def field(self, node: Node, name: str) -> str:
        child = node.child_by_field_name(name)
        return self.source_of(child) if child else ""

    def parts(self, node: Node | None) -> list[Node]:
        return [child for child in node.named_children if not child.is_extra] if node else []

    def path(self, node: Node | None) -> tuple[str, ...]:
        """The parts of `a.b.c`, or none if it is not such a name."""
        names = []
        while node and node.type in ("member_expression", "field_access"):
            names.append(self.field(node, "property") or self.field(node, "field"))
            node = node.child_by_field_name("object")
        is_name = node and node.type in ("identifier", "this", "property_identifier", "private_property_identifier")
        return (self.source_of(node), *reversed(names)) if is_name else ()

    def _substitutions(self, node: Node) -> list[Node]:
        holes = (child for child in node.named_children if child.type == "template_substitution")
        return [(self.parts(hole) or [hole])[0] for hole in holes]

    def _operands(self, node: Node, with_comments: bool = False) -> list[Node]:
        operands: list[Node] = []
        while node.type == "binary_expression" and self.field(node, "operator") == "+":
            node, *rest = node.named_children if with_comments else self.parts(node)
            operands += reversed(rest)
        return [node, *reversed(operands)]


def _children(node: Node, place: Place, name: str) -> list[Step]:
    return [(child, place, name) for child in node.named_children]
