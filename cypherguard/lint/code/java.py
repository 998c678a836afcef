"""Java, read with tree-sitter."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import ClassVar

from cypherguard.lint.code import program as p
from cypherguard.lint.code.program import Binding, Node, Place
from cypherguard.lint.code.search import Search, may_hold_queries
from cypherguard.lint.code.trees import Step, TreeProgram
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import ReadComment, Snippet

_IMPORTS_DRIVER = re.compile(r"\bimport\s+org\.neo4j\.driver\.")
_IMPORTS_ANNOTATION = re.compile(r"\bimport\s+org\.(?:springframework\.data\.)?neo4j\.[\w.]*(?:Query|\*)\s*;")
_BUILDERS = frozenset({"format", "formatted", "join", "concat", "append", "replace"})
_FORMAT_FIELD = re.compile(r"%(?P<literal>%)|%(?:(?P<key>\d+)\$)?[-#0 +,]*\d*(?:\.\d+)?[a-mo-zA-Z]")


def snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> list[Snippet]:
    if not may_hold_queries(text, settings):
        return []
    return list(Search(_Java(text), settings, read_comment).snippets())


class _Java(TreeProgram):
    sees_class_members = True
    reserved = '\r\n\\"%'
    # Spring's expressions and properties. The colon before `#staticLabels` stays, as that of a label.
    placeholders = re.compile(
        r"#\{#staticLabels\}|[:?]#\{(?!#staticLabels\})(?:[^{}]|\{[^{}]*\})*\}|(?:(?<=[\s=:]):)?\$\{[^{}]*\}"
    )
    literals = frozenset({"string_literal", "character_literal"})
    functions = frozenset({"method_declaration", "constructor_declaration", "lambda_expression"})
    classes = frozenset({"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"})
    wrappers: ClassVar[dict[str, int]] = {"parenthesized_expression": 0, "cast_expression": -1}
    escapes: ClassVar[dict[str, str]] = {**TreeProgram.escapes, "s": " "}

    def __init__(self, text: str) -> None:
        self._has_driver = bool(_IMPORTS_DRIVER.search(text))
        self._has_annotation = bool(_IMPORTS_ANNOTATION.search(text))
        super().__init__(text, "tree_sitter_java")

    def _visit_enhanced_for_statement(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        return self._loop(node, place, name, "name", "value")

    def _visit_field_access(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        self.places[node] = place
        return [(node.child_by_field_name("object"), place, name)]

    def _visit_annotation(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        name, listed = self.field(node, "name"), node.child_by_field_name("arguments")
        pairs = [each for each in self.parts(listed) if each.type == "element_value_pair"]
        keywords = {self.field(pair, "key"): pair.child_by_field_name("value") for pair in pairs}
        self.keywords += keywords.items()
        self._calls.append(p.Call(name, [] if pairs else self.parts(listed), keywords, {}, self._has_annotation))
        return [(listed, place, name)]

    def _visit_method_invocation(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        subject, called = node.child_by_field_name("object"), self.field(node, "name")
        listed = node.child_by_field_name("arguments")
        receiver, arguments = self.path(subject), self.parts(listed)
        if called in ("append", "add") and node.parent.type == "expression_statement" and self._grow(node, place):
            return [(listed, place, "fragment" if called == "append" else "".join(receiver)), *self._chain(node, place)]
        if called in _BUILDERS:
            self._note_string(node, place, name)
        is_driver = self._has_driver and bool(receiver and p.DRIVER_NAME.fullmatch(receiver[-1]))
        self._calls.append(p.Call(".".join([*receiver, called]), arguments, {}, {}, is_driver))
        return [
            *([(subject, place, name)] if subject else []),
            (listed, place, name if called in _BUILDERS else called),
        ]

    def _grow(self, node: Node, place: Place) -> bool:
        """Note what the statement `builder.append(a).append(b)` or `list.add(a)` adds to its variable."""
        kind = self.field(node, "name")
        added: list[Node] = []
        while node and node.type == "method_invocation" and self.field(node, "name") == kind:
            added[:0] = self.parts(node.child_by_field_name("arguments"))[-1:]
            node = node.child_by_field_name("object")
        if len(path := self.path(node)) != 1 or path[0] not in place.scope.bindings:
            return False
        for each in added:
            self.bind(path, Binding(place, each, "append" if kind == "append" else "add"))
        return True

    def _chain(self, node: Node, place: Place) -> Iterable[Step]:
        while (node := node.child_by_field_name("object")).type == "method_invocation":
            yield node.child_by_field_name("arguments"), place, "fragment"

    def _form(self, node: Node) -> p.Form:
        arguments = self.parts(node.child_by_field_name("arguments"))
        if node.type == "array_initializer":
            return p.Items(self.parts(node))
        if node.type == "array_creation_expression":
            return p.Either(self.parts(node)[-1:])
        if node.type == "object_creation_expression" and self.field(node, "type") in ("StringBuilder", "StringBuffer"):
            return p.Joined([each for each in arguments if not each.type.endswith("integer_literal")])
        if node.type == "object_creation_expression" and self.field(node, "type") == "Query":
            return p.Either(arguments[:1])
        if node.type != "method_invocation":
            return p.UNKNOWN
        subject, name = node.child_by_field_name("object"), self.field(node, "name")
        match self.path(subject), name, arguments:
            case ("String",) | (), "format", [template, *values]:
                return _formatted(template, values)
            case _, "formatted", values if subject:
                return _formatted(subject, values)
            case ("String",), "join", [separator, items]:
                return p.Separated(items, separator)
            case ("String",), "join", [separator, *items]:
                return p.Joined([part for item in items for part in (separator, item)][1:])
            case ("List" | "Set" | "Stream" | "Arrays",), "of" | "asList", items:
                return p.Items(items)
        return self._call_form(subject, name, arguments)


def _formatted(template: Node, values: list[Node]) -> p.Formatted:
    return p.Formatted(template, _FORMAT_FIELD, {str(i): value for i, value in enumerate(values, 1)}, first=1)
