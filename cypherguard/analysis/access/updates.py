"""Writes that could copy, change or uncover a hidden property."""

from __future__ import annotations

from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.bindings import Bindings
from cypherguard.analysis.access.expressions import Expressions
from cypherguard.syntax import nodes as n


def update(flow: Expressions, item: n.Assignment | n.LabelUpdate | n.Expression, scope: Bindings) -> None:
    """One item of SET or REMOVE."""
    secrets = flow.secrets
    if isinstance(item, n.LabelUpdate):
        flow.each(item.labels, scope)
        # A label decides which properties are hidden, and which others a node is taken not to have.
        if any(secrets.exposed(source, None) for source in v.itself(scope.value(item.variable.name))):
            secrets.refuse(item, "hidden-write", "The labels of this node cannot be changed.")
    elif not isinstance(item, n.Assignment):
        flow.value(item, scope)
    else:
        target = flow.value(item.target, scope)
        secrets.opened(item.value, v.anywhere(flow.value(item.value, scope)), "Copying an element")
        if item.merge and isinstance(item.value, n.MapLiteral):
            for entry in item.value.entries:
                flow.lookup(entry, target, entry.key)
        elif any(secrets.exposed(source, None) for source in v.itself(target) if source.site not in flow.created):
            message = "This could change properties that are not available."
            secrets.refuse(item, "hidden-write", message, "Set each property by its name.")
