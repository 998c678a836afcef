from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache

from cypherguard.analysis import catalog
from cypherguard.analysis.catalog.lifecycle import is_missing
from cypherguard.analysis.spelling import near_misses
from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown

_RISKS = {
    "write": "writes to the graph",
    "schema": "changes the schema",
    "admin": "changes the server's state",
    "dynamic": "runs Cypher from a string",
    "external": "reaches files or the network",
    "sensitive": "can reveal or stall the server",
    "unknown": "is not known to be harmless",
}


class ProcedureRule(Rule):
    """Every procedure is in `Policy.procedures`, and every plug-in function in `Policy.functions`.

    A declared mode proves nothing: `apoc.cypher.run` and `apoc.load.json` claim not to write. So a glob such as
    `apoc.*` or `gds.*` admits only the names that cypherguard has classified as harmless. Whatever writes, runs Cypher
    from a string, reaches files or the network, or is unknown needs its exact name. Under a read-only policy, a known
    writer is refused even then.

    `Policy(any_procedure=True)` drops both lists, for queries that people wrote and reviewed.
    """

    name = "procedure"
    codes = CODES[name]

    def visit_ProcedureCall(self, node: n.ProcedureCall, context: Context) -> None:
        _check(node, "procedure", context.policy.procedures, context)

    def visit_FunctionCall(self, node: n.FunctionCall, context: Context) -> None:
        if len(node.name) == 1 and "." not in node.name[0]:
            return  # built in or unknown, which the semantic rule reports: a plug-in cannot have such a name
        if not _is_harmless_built_in(node.name, context.stated_version):
            _check(node, "function", context.policy.functions, context)


@lru_cache(maxsize=256)
def _is_harmless_built_in(name: tuple[str, ...], version: int | None) -> bool:
    found = (catalog.function(".".join(name), each) for each in ((version,) if version else (25, 5)))
    return any(function and function.risk == "harmless" for function in found)


def _check(node: n.ProcedureCall | n.FunctionCall, kind: str, allowed: Collection[str], context: Context) -> None:
    # To the server, a backticked part with a dot in it makes another name. It keeps its backticks, and matches nothing.
    name = ".".join(f"`{part}`" if "." in part else part for part in node.name)
    risk, policy = catalog.risk_of(name), context.policy
    if not policy.any_procedure and name not in allowed:
        globbed = any(fnmatchcase(name, glob) for glob in allowed)
        if not (globbed and risk == "harmless") and not context.has_enough(f"{kind}-not-allowed"):
            hint = (
                f"It {_RISKS[risk]}, so a glob does not admit it." if globbed else _hint(name, kind, allowed, context)
            )
            context.error(node, f"{kind}-not-allowed", f"The {kind} {shown(name, 80)} is not on the allow-list.", hint)
    elif (policy.read_only or policy.writes) and risk in ("write", "schema", "admin") and risk not in policy.allow:
        why = "permits only the writes that it lists" if policy.permits_writes else "is read-only"
        context.error(node, "writing-procedure", f"{shown(name, 80)} {_RISKS[risk]}, and the policy {why}.")


def _hint(name: str, kind: str, allowed: Collection[str], context: Context) -> str | None:
    if kind == "function" and is_missing("function", name.split("."), [context.version]):
        return None  # the semantic rule says what to write
    # A built-in function that is not harmless needs its name on the list too, so it is no advice.
    harmless = [
        each for each in catalog.suggested_functions(context.stated_version) if catalog.risk_of(each) == "harmless"
    ]
    is_misspelt = kind == "function" and not catalog.function(name, context.version)
    if is_misspelt and (near := near_misses(name, harmless, context.budget)):
        return f"Did you mean {near[0]}()?"
    listed = ", ".join(sorted(allowed)[:8]) + ", ..." * (len(allowed) > 8)
    return f"Allowed: {listed}." if allowed else f"The policy allows no {'plug-in ' * (kind == 'function')}{kind}."
