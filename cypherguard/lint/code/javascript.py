"""JavaScript and TypeScript, read with tree-sitter."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import ClassVar

from cypherguard.lint.code import program as p
from cypherguard.lint.code.program import Binding, Namespace, Node, Place
from cypherguard.lint.code.search import Search, may_hold_queries
from cypherguard.lint.code.trees import Step, TreeProgram
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import ReadComment, Snippet

_IMPORTS_DRIVER = re.compile(r"""\b(?:from|require)\s*\(?["']neo4j-driver""")
# A tag of these names turns what is put into its template into parameters.
_CYPHER_TAGS = frozenset({"cypher", "cql"})
_TRANSPARENT_CALLS = frozenset({"dedent", "outdent", "stripIndent", "raw", "String", "freeze"})
_BUILDERS = frozenset({"join", "concat", "replace", "replaceAll"})


def snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> list[Snippet]:
    if not may_hold_queries(text, settings):
        return []
    # The TSX grammar reads JavaScript too. Only a `.ts` file may write a cast as `<T>x`.
    grammar = "language_typescript" if path.lower().endswith("ts") else "language_tsx"
    return list(Search(_JavaScript(text, grammar), settings, read_comment).snippets())


class _JavaScript(TreeProgram):
    reserved = "\r\n\\'\"`$"
    literals = frozenset({"string", "template_string"})
    functions = frozenset(
        {"function_declaration", "function_expression", "arrow_function", "method_definition"}
        | {"generator_function", "generator_function_declaration"}
    )
    classes = frozenset({"class", "class_declaration", "abstract_class_declaration", "enum_declaration"})
    wrappers: ClassVar[dict[str, int]] = {
        "parenthesized_expression": -1,
        "as_expression": 0,
        "satisfies_expression": 0,
        "non_null_expression": 0,
        "await_expression": 0,
        "type_assertion": -1,
    }

    def __init__(self, text: str, grammar: str) -> None:
        self._has_driver = bool(_IMPORTS_DRIVER.search(text))
        super().__init__(text, "tree_sitter_typescript", grammar)

    _visit_augmented_assignment_expression = TreeProgram._visit_assignment_expression
    _visit_public_field_definition = _visit_enum_assignment = TreeProgram._visit_variable_declarator

    def _visit_for_in_statement(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        return self._loop(node, place, name, "left", "right")

    def _visit_member_expression(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        self.places[node] = place
        return [(child, place, name) for child in node.named_children]

    def _visit_object(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        holder = node.parent
        while holder.type in self.wrappers:
            holder = holder.parent
        members = Namespace()
        if holder.type == "variable_declarator":
            self.owners[name] = members
        for child in node.named_children:
            key = self.field(child, "key").strip("'\"")
            if child.type == "pair":
                self.keywords.append((key, value := child.child_by_field_name("value")))
                members.bindings[key].append(Binding(place, value))
            yield child, place, f"{name}.{key}"

    def _visit_call_expression(self, node: Node, place: Place, name: str) -> Iterable[Step]:
        subject, called, arguments = self._call(node)
        receiver = self.path(subject)
        if called in _BUILDERS:
            self._note_string(node, place, name)
        elif called in _CYPHER_TAGS and node.child_by_field_name("arguments").type == "template_string":
            self._note_string(node, place, name)
            self.marked.add(node)
        elif called in ("push", "unshift") and len(receiver) == 1 and receiver[0] in place.scope.bindings:
            for argument in arguments:
                self.bind(receiver, Binding(place, argument, "add"))
            called = receiver[0]
        members = self.parts(arguments[0]) if arguments and arguments[0].type == "object" else []
        keywords = {
            self.field(each, "key"): each.child_by_field_name("value") for each in members if each.type == "pair"
        }
        is_driver = self._has_driver and bool(receiver and p.DRIVER_NAME.fullmatch(receiver[-1]))
        positional = [] if keywords.keys() & p.QUERY_ARGUMENTS else arguments
        self._calls.append(p.Call(".".join([*receiver, called]), positional, keywords, {}, is_driver))
        function = node.child_by_field_name("function")
        inner_name = name if called in _TRANSPARENT_CALLS | _CYPHER_TAGS else called
        return [(child, place, name if child == function else inner_name) for child in node.named_children]

    def _call(self, node: Node) -> tuple[Node | None, str, list[Node]]:
        """The receiver, the name and the arguments. A tagged template is its tag's one argument."""
        function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function.type == "await_expression":  # how the grammar reads `await session.run<T>()`
            function = self.parts(function)[0]
        name = self.field(function, "property") or "".join(self.path(function))
        arguments = [listed] if listed.type == "template_string" else self.parts(listed)
        return function.child_by_field_name("object"), name, arguments

    def _form(self, node: Node) -> p.Form:
        if node.type == "array":
            return p.Items(self.parts(node))
        if node.type == "object":
            return p.Items([each.child_by_field_name("value") or each for each in self.parts(node)])
        if node.type == "subscript_expression":
            return p.Computed(self.parts(node)[:1])
        if node.type == "arrow_function":  # what `map()` gives
            return p.Computed([node.child_by_field_name("body")])
        if node.type != "call_expression":
            return p.UNKNOWN
        subject, name, arguments = self._call(node)
        if node in self.marked:
            return p.Joined(arguments, escapes=True)
        if name in _TRANSPARENT_CALLS and arguments:
            return p.Either(arguments[:1])
        if subject and name == "join" and len(arguments) == 1:
            return p.Separated(subject, arguments[0])
        return self._call_form(subject, name, arguments)
