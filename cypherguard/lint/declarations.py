"""The index or constraint that a command creates."""

from __future__ import annotations

from itertools import pairwise

from cypherguard.schema.indexes import Constraint, Index
from cypherguard.syntax import nodes

# The first of these words that a command holds gives the kind of its constraint.
_CONSTRAINTS = {"UNIQUE": "UNIQUENESS", "KEY": "KEY", "::": "TYPE", "TYPED": "TYPE", "NULL": "EXISTENCE"}


def declaration(command: nodes.SchemaCommand) -> Index | Constraint | None:
    """None for any other command, and for an index that names no property."""
    words = [part for part in command.parts if isinstance(part, str)]
    named = [(word, part.value) for word, part in pairwise(command.parts) if isinstance(part, nodes.Name)]
    owners = tuple(name for word, name in named if word in (":", "|"))
    keys = tuple(name for word, name in named if word == ".")
    if words[0] != "CREATE" or not (owners and keys):
        return None
    name = next((name for word, name in named if word in ("INDEX", "CONSTRAINT")), "")
    on_nodes = "-" not in words
    if "INDEX" in words:
        kind = words[1] if words[1] in Index.KINDS else "RANGE"
        return Index(name, kind, owners, keys, "NODE" if on_nodes else "RELATIONSHIP")
    kind = next((kind for word, kind in _CONSTRAINTS.items() if word in words), "TYPE")
    return Constraint(name, kind, owners, keys, "NODE" if on_nodes else "RELATIONSHIP")


def dropped_name(command: nodes.SchemaCommand) -> str | None:
    """The name in DROP INDEX or DROP CONSTRAINT."""
    name = command.parts[2] if command.parts[0] == "DROP" else None
    return name.value if isinstance(name, nodes.Name) else None
