"""Relationships and paths that the schema does not have."""

from __future__ import annotations

from cypherguard.analysis.labels.constraints import Names
from cypherguard.analysis.labels.inference import Inference
from cypherguard.analysis.labels.solver import Misfit
from cypherguard.diagnostics import Fix
from cypherguard.rules.base import Context
from cypherguard.rules.schema.growth import Growth
from cypherguard.rules.schema.names import listed
from cypherguard.syntax import nodes as n
from cypherguard.syntax.anchors import turning_edits

_MOST_PATTERNS = 4


def check_hops(inference: Inference, growth: Growth, context: Context) -> None:
    for misfit in inference.misfits:
        syntax = misfit.link.syntax
        code = "wrong-direction" if misfit.turned else "unknown-pattern"
        types = (name for step in misfit.link.steps for name in inference.domain(step.relationship).names or ())
        is_new = not growth.names.isdisjoint(types)
        if context.has_enough(code) or (is_new and not misfit.turned):
            continue
        fix = None
        if misfit.turned and isinstance(syntax, n.RelationshipPattern):
            fix = Fix(turning_edits(context.text, syntax), safe=False)
        affordable = context.budget.affords(10 * len(inference.index.schema.patterns or ()))
        hint = _hint(misfit, inference) if affordable else None
        message = f"The schema has no {_described(misfit, inference)}."
        (context.warning if is_new else context.error)(syntax, code, message, hint, fix)


def _part(names: Names | None, everything: Names | None) -> str:
    return f":{listed(names, '|')}" if names and (names != everything or len(names) == 1) else ""


def _described(misfit: Misfit, inference: Inference) -> str:
    link, index = misfit.link, inference.index
    left, right = (f"({_part(names, index.labels)})" for names in (misfit.left, misfit.right))
    if not isinstance(link.syntax, n.RelationshipPattern):
        return f"such path from {left} to {right}"
    types = _part(inference.domain(link.steps[0].relationship).names, index.types) + "*" * bool(link.repetition)
    direction = link.syntax.direction
    return f"{left}{'<' * (direction == 'in')}-{f'[{types}]' if types else ''}-{'>' * (direction == 'out')}{right}"


def _hint(misfit: Misfit, inference: Inference) -> str | None:
    """The patterns that come closest: the same type, and as many of the same labels as can be."""
    types = {name for step in misfit.link.steps for name in inference.domain(step.relationship).names or ()}
    ends = misfit.left | misfit.right

    def nearness(pattern: tuple[str, str, str]) -> int:
        start, name, end = pattern
        joins = (start in misfit.left and end in misfit.right) or (end in misfit.left and start in misfit.right)
        return 5 * (name in types) + 3 * joins + (start in ends or end in ends)

    ranked = sorted(inference.index.schema.patterns or (), key=lambda pattern: (-nearness(pattern), pattern))
    close = [pattern for pattern in ranked[:_MOST_PATTERNS] if nearness(pattern) >= (9 if misfit.turned else 4)]
    spelt = [f"(:{listed([start])})-[:{listed([name])}]->(:{listed([end])})" for start, name, end in close]
    return " ".join(["Turn the arrow."] * misfit.turned + [f"It has {', '.join(spelt)}."] * bool(spelt)) or None
