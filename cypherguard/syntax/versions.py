"""The syntax that only one Cypher version has."""

from __future__ import annotations

from cypherguard.syntax.errors import Fault
from cypherguard.syntax.generated.CypherParser import CypherParser

OTHER_VERSION = {5: 25, 25: 5}

# By rule number. The grammar ends the name of such a rule in its version.
RULE_VERSIONS = {
    rule: 25 if name.endswith("25") else 5 for rule, name in enumerate(CypherParser.ruleNames) if name.endswith("5")
}


def wrong_version(start: int, end: int, version: int) -> Fault:
    other = OTHER_VERSION[version]
    message = f"This is Cypher {other} syntax, and the query is read as Cypher {version}."
    hint = f"Rewrite it, or start with CYPHER {other} if the server has that version."
    return Fault("wrong-version", message, start, end, hint)
