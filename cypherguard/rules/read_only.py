from __future__ import annotations

from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n

# Each effect but reading: its code, and what the clause does.
_REFUSALS = {
    "write": ("write", "{} writes to the graph"),
    "schema": ("schema-command", "This command changes the schema"),
    "admin": ("admin-command", "This is an administration command"),
    "load-csv": ("load-csv", "LOAD CSV reads files and URLs"),
    "use": ("use", "USE picks another database"),
    "show": ("show", "SHOW lists the server's own state"),
    "terminate": ("terminate", "TERMINATE stops transactions"),
    "in-transactions": ("in-transactions", "IN TRANSACTIONS commits transactions of its own"),
}


class ReadOnlyRule(Rule):
    """The query only reads the graph, at every level of nesting.

    `Policy(read_only=False)` permits data writes and nothing else, and `Policy(writes=...)` only some of them.
    `Policy(allow={...})` opens each other kind by itself: `schema`, `admin`, `load-csv`, `use`, `show`, `terminate` and
    `in-transactions`. Listing users, roles, privileges, aliases or servers counts as `admin`. A keyword in a string,
    comment, name or map key is only text.
    """

    name = "read-only"
    codes = CODES[name]

    def visit_Clause(self, node: n.Clause | n.InTransactions, context: Context) -> None:
        effect, policy = node.effect, context.policy
        if effect == "read" or effect in policy.allow or (effect == "write" and policy.permits_writes):
            return
        code, does = _REFUSALS[effect]
        keyword = node.keyword if isinstance(node, n.Create) else type(node).__name__.upper()
        why = "the policy is read-only" if effect == "write" else f"the policy does not allow `{effect}`"
        context.error(node, code, f"{does.format(keyword)}, and {why}.")

    visit_InTransactions = visit_Clause
