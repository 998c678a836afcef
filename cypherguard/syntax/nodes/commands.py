"""Schema, administration and listing commands.

The grammar checks each form in full. The gate treats all commands of one kind alike, so the tree keeps a command
as its parts in order: keywords and punctuation as upper-case strings, names and expressions as nodes.
"""

from __future__ import annotations

from cypherguard.syntax.nodes.base import Clause, Expression, Node
from cypherguard.syntax.nodes.clauses import Yield


class Name(Node):
    """A user, role, database, index, label or the like, named in a command."""

    value: str


class Glob(Node):
    """A pattern of names in a privilege, as written: `apoc.*`"""

    text: str


class Command(Clause):
    """`yields` and `where` belong to the commands that return rows."""

    parts: tuple[str | Node, ...]
    yields: Yield | None = None
    where: Expression | None = None


class SchemaCommand(Command):
    """Creates or drops an index or a constraint, or alters the graph type."""

    effect = "schema"


class AdminCommand(Command):
    """Changes or lists users, roles, privileges, aliases or servers, or changes databases."""

    effect = "admin"


class Show(Command):
    """Lists indexes, constraints, functions, procedures, settings, transactions, databases or the graph type."""

    effect = "show"


class Terminate(Command):
    effect = "terminate"
