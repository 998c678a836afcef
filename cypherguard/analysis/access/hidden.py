"""Judge what a query finds and reads against what the policy hides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cypherguard.analysis.access.values import Elements
from cypherguard.analysis.labels.schema_index import index_of
from cypherguard.diagnostics import Findings
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name, shown

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

# By the id of a pattern element or index call, and whether for its nodes: the labels or types that must be absent.
Exclusions = dict[tuple[int, bool], set[str]]


class HiddenData:
    """`rewritten` says that the text will test whatever is taken on trust here, and `exclusions` lists those tests."""

    def __init__(self, policy: Policy, schema: GraphSchema | None, rewritten: bool, text: str = "") -> None:
        self.policy, self.schema, self.rewritten = policy, schema, rewritten
        self.exclusions: Exclusions = defaultdict(set)
        self.findings = Findings(text, "access")
        self.refused: dict[int, set[str]] = {}  # the codes, by the id of the node
        self._visible = schema and policy.visible(schema)
        # A schema that lacks a hidden name may be the visible one, whose patterns say nothing of where that name is.
        whole = schema and schema.labels.issuperset(policy.hidden_labels)
        whole = whole and schema and schema.relationship_types.issuperset(policy.hidden_relationship_types)
        self.index = index_of(schema) if schema and schema.patterns and (whole or rewritten) else None

    def refuse(self, syntax: n.Node, code: str, message: str, hint: str | None = None) -> None:
        if code not in (codes := self.refused.setdefault(id(syntax), set())):
            codes.add(code)
            self.findings.error(syntax, code, message, hint)

    def with_companions(self, labels: frozenset[str]) -> frozenset[str]:
        """These labels, and those that the schema lists on one node with any of them."""
        sets = (self.schema and self.schema.label_sets) or ()
        return labels.union(*(names for names in sets if not names.isdisjoint(labels)))

    def found(self, syntax: n.Node, elements: Elements, named: bool) -> None:
        """A pattern finds new elements. `named` says that the query itself gives them a label or a type."""
        policy, (any_of, none_of, *_) = self.policy, elements.labels
        hidden = frozenset(policy.hidden_labels if elements.is_node else policy.hidden_relationship_types) - none_of
        if not hidden:
            return
        possible = self.with_companions(any_of) if elements.is_node and not self.rewritten else any_of
        if any_of and hidden.isdisjoint(possible):
            return
        if not elements.is_node:
            types = any_of - hidden or (self._visible.relationship_types if self._visible else ())
            message = "This hop could match relationships that are not available."
            self.refuse(syntax, "open-hop", message, f"Give it a type, as in [:{_example(types, 'TYPE')}].")
            return
        label = _example(any_of - hidden or (self._visible.labels if self._visible else ()), "Label")
        if named:
            message = "Some nodes with this label are not available."
            hint = "Run the query through a guarded database, or rewrite it with scoped()."
        elif isinstance(syntax, n.NodePattern):
            message = "This node could match nodes that are not available."
            hint = f"Give it a label, as in (n:{label})."
        else:
            message = "This path could lead through nodes that are not available."
            hint = f"Name the path p, and add WHERE all(x IN nodes(p) WHERE x:{label}), or write out each hop."
        self.refuse(syntax, "open-node", message, hint)

    def read(self, syntax: n.Node, found: Iterable[Elements], key: str) -> None:
        for elements in found:
            if exposed := self.exposed(elements, key):
                hint = "Use only the properties in the schema."
                if not exposed & elements.labels.any_of or len(elements.labels.any_of) > 1:
                    hint += (
                        f" If you mean another one of this name, give its owner one {_kind(elements)} in its pattern."
                    )
                self.refuse(syntax, "hidden-property", f"The property {shown(key)} is not available here.", hint)

    def read_all(self, syntax: n.Node, found: Iterable[Elements], what: str, code: str = "all-properties") -> None:
        """Every property is read, or one whose name is not known."""
        for elements in found:
            if self.exposed(elements, None):
                hint = "Name the properties that you need, as in n.name or n {.name}."
                if not elements.labels.any_of:
                    hint += f" Or give the element a {_kind(elements)} in its pattern."
                self.refuse(syntax, code, f"{what} could show properties that are not available.", hint)

    def exposed(self, elements: Elements, key: str | None) -> set[str]:
        """The labels or types that hide `key`, or for None anything, and that these elements may have."""
        any_of, none_of, *_ = elements.labels
        owners = self.owners(elements.is_node, key) - none_of
        if not any_of or elements.site is None or (elements.is_node and self.schema is None and not self.rewritten):
            return owners
        if not (exposed := owners & (self.with_companions(any_of) if elements.is_node else any_of)) and owners:
            self.exclusions[elements.site, elements.is_node] |= owners
        return exposed

    def owners(self, of_nodes: bool, key: str | None) -> set[str]:
        policy = self.policy
        owners = {owner for owner, keys in policy.hidden_properties.items() if key is None or key in keys}
        if schema := self.schema:
            others = (
                schema.relationship_types - schema.labels if of_nodes else schema.labels - schema.relationship_types
            )
            owners -= others
        return owners.difference(policy.hidden_labels if of_nodes else policy.hidden_relationship_types)


def _kind(elements: Elements) -> str:
    return "label" if elements.is_node else "type"


def _example(names: Iterable[str], otherwise: str) -> str:
    return shown(quote_name(min(names, default=otherwise)), 60)[1:-1]
