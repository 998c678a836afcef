"""Full-text and vector indexes that the schema lacks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cypherguard.analysis.constants import constant
from cypherguard.analysis.indexes import index_use
from cypherguard.rules.base import Context
from cypherguard.rules.schema.names import listed
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema


def check_index(clause: n.ProcedureCall | n.Match, schema: GraphSchema, context: Context) -> None:
    use = index_use(clause)
    name = use and use.name and constant(use.name, context.parameters)
    if use is None or schema.indexes is None or not isinstance(name, str):
        return
    entity = "NODE" if use.on_nodes else "RELATIONSHIP"
    known = {index.name for index in schema.indexes if (index.kind, index.entity) == (use.kind, entity)}
    if name not in known and "" not in known:  # an index whose name is not known could be this one
        kind = f"{'full-text' if use.kind == 'FULLTEXT' else 'vector'} index on {entity.lower()}s"
        hint = f"It has {listed(known)}." if known else "It has none. Use MATCH, and filter in WHERE."
        context.error(use.syntax, "unknown-index", f"The schema has no {kind} named {shown(name)}.", hint)
