"""The clauses that hand elements to the caller or to a procedure, and those that write."""

from __future__ import annotations

from cypherguard.analysis import dataflow
from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.conditions import is_new
from cypherguard.analysis.access.flow import ElementFlow, handles
from cypherguard.analysis.access.values import Elements
from cypherguard.analysis.indexes import hit_column
from cypherguard.analysis.labels.constraints import constraint_of, label_tests
from cypherguard.syntax import nodes as n


@handles(n.SchemaCommand, n.AdminCommand, n.Show, n.Terminate)
def command(_flow: ElementFlow, _clause: n.Command) -> None:
    """It is refused as a whole, in `constructs`."""


@handles(n.With, n.Return)
def projection(flow: ElementFlow, clause: n.Projection) -> None:
    if id(clause) in flow.facts.aggregating:
        flow.forget_refinements()  # a server may take an imported variable as a constant, and not as a grouping key
    if id(clause) in flow.last and clause.star:
        replaced = {flow.facts.definitions[id(item)].name for item in clause.items}
        visible = flow.facts.scopes[id(clause)].visible_at(clause)
        kept = [flow.values.get(each, v.ANYTHING) for name, each in visible.items() if name not in replaced]
        flow.returned.append((clause, v.either(kept)))
    dataflow.projection(flow, clause)
    if id(clause) in flow.last:
        flow.returned += [(item, flow.lookup(item)) for item in clause.items]


@handles(n.ProcedureCall)
def procedure_call(flow: ElementFlow, call: n.ProcedureCall) -> None:
    given = flow.any_of(call.arguments or ())
    flow.hidden.read_all(call, v.anywhere(given), "A procedure that is given an element")
    hit, yields = hit_column(call), call.yields or n.Yield()
    tests = label_tests(yields.where, flow.facts, types=True) if yields.where and not call.optional else {}
    for item in yields.items:
        found = Elements(hit == "node", constraint_of(tests.get(flow.facts.definitions[id(item)])), id(call))
        flow.assign(item, v.being([found]) if item.column == hit else v.NOTHING if hit else v.scattered(given))
    if id(call) in flow.last:
        whole = v.ANYTHING if hit and not yields.items else v.either([flow.lookup(item) for item in yields.items])
        flow.returned.append((call, whole))
    flow.sort_and_filter(yields)


@handles(n.Create)
def create(flow: ElementFlow, clause: n.Create) -> None:
    flow.created |= {id(each) for each, _ in flow.facts.graphs[id(clause)].elements if is_new(each, flow.facts)}
    dataflow.create(flow, clause)


@handles(n.Merge)
def merge(flow: ElementFlow, clause: n.Merge) -> None:
    hidden = flow.hidden
    on_trust = hidden.rewritten and not (hidden.schema and hidden.schema.label_sets is not None)
    if on_trust and (hidden.policy.hidden_labels or hidden.owners(True, None)):
        hidden.refuse(
            clause, "hidden-write", "MERGE could match a node that is not available.", "Use MATCH, or CREATE."
        )
    # Its pattern takes no WHERE, so nothing that is taken on trust can be tested.
    rewritten, hidden.rewritten = hidden.rewritten, False
    flow.patterns(clause, flow.facts.graphs[id(clause)])
    hidden.rewritten = rewritten
    for action in clause.actions:
        flow.visit(action.update)


@handles(n.Delete)
def delete(flow: ElementFlow, clause: n.Delete) -> None:
    policy = flow.hidden.policy
    nodes = any(each.is_node for each in v.anywhere(flow.any_of(clause.targets)))
    if nodes and (policy.hidden_labels or policy.hidden_relationship_types):
        flow.hidden.refuse(clause, "hidden-write", "This node could have relationships that are not available.")


@handles(n.Set, n.Remove)
def update(flow: ElementFlow, clause: n.Set | n.Remove) -> None:
    hidden = flow.hidden
    for item in clause.items:
        if isinstance(item, n.LabelUpdate):
            flow.descend(item)
            # A label decides which properties are hidden, and which others a node is taken not to have.
            if any(hidden.exposed(each, None) for each in v.itself(flow.lookup(item.variable))):
                hidden.refuse(item, "hidden-write", "The labels of this node cannot be changed.")
        elif not isinstance(item, n.Assignment):
            flow.visit(item)
        else:
            target = flow.visit(item.target)
            hidden.read_all(item.value, v.anywhere(flow.visit(item.value)), "Copying an element")
            if item.merge and isinstance(item.value, n.MapLiteral):
                for entry in item.value.entries:
                    flow.property(entry, target, entry.key)
            elif any(hidden.exposed(each, None) for each in v.itself(target) if each.site not in flow.created):
                message = "This could change properties that are not available."
                hidden.refuse(item, "hidden-write", message, "Set each property by its name.")
