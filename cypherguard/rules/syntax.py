from __future__ import annotations

from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

# The query options that change how a query is planned or run, and never what it returns. Each has its values.
_HARMLESS_OPTIONS = {
    "runtime": "slotted pipelined parallel interpreted legacy",
    "planner": "cost idp dp",
    "connectcomponentsplanner": "greedy idp",
    "updatestrategy": "eager",
    "expressionengine": "interpreted compiled",
    "operatorengine": "interpreted compiled",
    "interpretedpipesfallback": "disabled whitelisted_plans_only",
    "replan": "force skip",
    "cache": "force skip",
    "inferschemaparts": "off most_selective_label",
}
# The server starts each name that it makes up with two spaces: `  UNNAMED0`, `  n@1`, `  AUTOINT0`.
_SERVERS_PREFIX = "  "


class SyntaxRule(Rule):
    """The text is one Cypher statement, read as the server reads it.

    Unicode escapes are decoded first, also in comments. Without `Policy.cypher_version` or a `CYPHER 5` or `CYPHER 25`
    prefix, the text must be valid in one version, and safe in each version that can parse it.

    The server makes up names for anonymous nodes and for literals, and starts them with two spaces. A variable or
    parameter with such a name would be confused with the server's own, so it is refused. After `CYPHER`, only the
    documented options that cannot change the result are allowed. `debug=tostring`, for one, returns the plan.

    A statement can have 2,000,000 characters and 500 levels of nesting. The other rules run only on a text that parses.
    """

    name = "syntax"
    codes = CODES[name]

    def visit_Option(self, node: n.Option, context: Context) -> None:
        harmless = _HARMLESS_OPTIONS.get(node.key.lower())
        if harmless is None or node.value.lower() not in ("default", *harmless.split()):
            message = f"The query option {shown(f'{node.key}={node.value}', 60)} is not known to be harmless."
            context.error(node, "query-option", message, "Leave it out.")

    def visit_Statement(self, node: n.Statement, context: Context) -> None:
        if "` " not in context.text and "\\u" not in context.text:
            return  # no name starts with a space
        for part in walk(node):
            name = part.column if isinstance(part, n.YieldItem) else getattr(part, "name", None)
            if isinstance(part, n.Variable | n.Parameter | n.YieldItem) and str(name).startswith(_SERVERS_PREFIX):
                message = f"The name {shown(str(name))} starts with two spaces, as the server's own names do."
                context.error(part, "reserved-name", message, "Use another name.")
