"""Judge what a query finds and reads against what the policy hides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cypherguard.analysis.access.refusals import Refusal
from cypherguard.analysis.access.values import Source
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name, shown

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

# By the id of a pattern element or index call, and whether for its nodes: the labels or types that must be absent.
Exclusions = dict[tuple[int, bool], set[str]]


class Secrets:
    """`rewritten` says that the text will test whatever is taken on trust here, and `exclusions` lists those tests."""

    def __init__(self, policy: Policy, schema: GraphSchema | None, rewritten: bool) -> None:
        self.policy, self.schema, self.rewritten = policy, schema, rewritten
        self.exclusions: Exclusions = defaultdict(set)
        self._refusals: dict[tuple[int, str], Refusal] = {}
        self._visible = schema and policy.visible(schema)
        # A schema that lacks a hidden name may be the visible one, whose patterns say nothing of where that name is.
        whole = schema and schema.labels.issuperset(policy.hidden_labels)
        whole = whole and schema and schema.relationship_types.issuperset(policy.hidden_relationship_types)
        self.patterns = schema.patterns if schema and (whole or rewritten) else None

    @property
    def refusals(self) -> list[Refusal]:
        return list(self._refusals.values())

    def refuse(self, syntax: n.Node, code: str, message: str, hint: str | None = None) -> None:
        self._refusals.setdefault((id(syntax), code), Refusal(syntax, code, message, hint))

    def beside(self, labels: frozenset[str]) -> frozenset[str]:
        """These labels, and those that the schema lists on one node with any of them."""
        sets = (self.schema and self.schema.label_sets) or ()
        return labels.union(*(names for names in sets if not names.isdisjoint(labels)))

    def found(self, syntax: n.Node, source: Source, named: frozenset[str]) -> None:
        """A pattern finds new elements. `named` are the labels or types that the query itself demands of them."""
        policy, (among, without) = self.policy, source.demand
        hidden = frozenset(policy.hidden_labels if source.is_node else policy.hidden_relationship_types) - without
        if not hidden:
            return
        possible = self.beside(among) if source.is_node and not self.rewritten else among
        if among and hidden.isdisjoint(possible):
            return
        if not source.is_node:
            types = among - hidden or (self._visible.relationship_types if self._visible else ())
            message = "This hop could match relationships that are not available."
            self.refuse(syntax, "open-hop", message, f"Give it a type, as in [:{_example(types, 'TYPE')}].")
            return
        label = _example(among - hidden or (self._visible.labels if self._visible else ()), "Label")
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

    def read(self, syntax: n.Node, sources: Iterable[Source], key: str) -> None:
        for source in sources:
            if exposed := self.exposed(source, key):
                hint = "Use only the properties in the schema."
                if not exposed & source.demand.among or len(source.demand.among) > 1:
                    hint += f" If you mean another one of this name, give its owner one {_kind(source)} in its pattern."
                self.refuse(syntax, "hidden-property", f"The property {shown(key)} is not available here.", hint)

    def opened(self, syntax: n.Node, sources: Iterable[Source], what: str, code: str = "all-properties") -> None:
        """Every property is read, or one whose name is not known."""
        for source in sources:
            if self.exposed(source, None):
                hint = "Name the properties that you need, as in n.name or n {.name}."
                if not source.demand.among:
                    hint += f" Or give the element a {_kind(source)} in its pattern."
                self.refuse(syntax, code, f"{what} could show properties that are not available.", hint)

    def exposed(self, source: Source, key: str | None) -> set[str]:
        """The labels or types that hide `key`, or for None anything, and that these elements may have."""
        among, without = source.demand
        owners = self.owners(source.is_node, key) - without
        if not among or source.site is None or (source.is_node and self.schema is None and not self.rewritten):
            return owners
        if not (exposed := owners & (self.beside(among) if source.is_node else among)) and owners:
            self.exclusions[source.site, source.is_node] |= owners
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


def _kind(source: Source) -> str:
    return "label" if source.is_node else "type"


def _example(names: Iterable[str], otherwise: str) -> str:
    return shown(quote_name(min(names, default=otherwise)), 60)[1:-1]
