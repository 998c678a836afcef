"""The mapping of the company graph, and two tools for the questions that it is asked most."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from cypherguard.errors import UsageError
from cypherguard.tools import ContextGraph, Outcome, RetrievalToolset, Tool

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase

GRAPH = ContextGraph(
    node_labels=["Employee", "Team", "Product", "RegulatoryFiling"],
    edge_types=["MEMBER_OF", "WORKS_ON", "REPORTS_TO", "FILED_FOR"],
    metadata={"report_type": ["audit", "incident", "meeting", "study"], "product": None},
)

# Every text contains the empty string.
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class _Employees(BaseModel):
    model_config = ConfigDict(extra="forbid")

    team: _Words | None = Field(None, description="A team's name or a part of it, in any letter case.")
    product: _Words | None = Field(None, description="The name, or a part of it, of a product that they work on.")

    @model_validator(mode="after")
    def _one_or_both(self) -> _Employees:
        if self.team is None and self.product is None:
            raise UsageError("give team, product or both")
        return self


class _Products(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: _Words | None = Field(None, description="Any part of a product's name or summary, in any letter case.")
    category: _Words | None = Field(None, description="A category, such as monitoring or infusion.")


# Neither query names the graph id or the security filters: the toolset adds them, for nodes and relationships alike.
# A map with `elementId` is shown as a handle.
_EMPLOYEES = """
WITH COLLECT { MATCH (t:Team) WHERE toLower(toStringOrNull(t.name)) CONTAINS toLower($team)
               RETURN toString(t.name) } AS teams,
     COLLECT { MATCH (p:Product) WHERE toLower(toStringOrNull(p.name)) CONTAINS toLower($product)
               RETURN toString(p.name) } AS products
WITH teams, [name IN teams WHERE toLower(name) = toLower($team)] AS exactTeams,
     products, [name IN products WHERE toLower(name) = toLower($product)] AS exactProducts
WITH CASE exactTeams WHEN [] THEN teams ELSE exactTeams END AS teams,
     CASE exactProducts WHEN [] THEN products ELSE exactProducts END AS products
OPTIONAL MATCH (e:Employee)
WHERE ($team IS NULL OR EXISTS { (e)-[:MEMBER_OF]->(t:Team) WHERE toStringOrNull(t.name) IN teams })
  AND ($product IS NULL OR EXISTS { (e)-[:WORKS_ON]->(p:Product) WHERE toStringOrNull(p.name) IN products })
RETURN {team: teams, product: products} AS matched, e {.name, elementId: elementId(e)} AS employee, e.title AS title,
  COLLECT { MATCH (e)-[:MEMBER_OF]->(t:Team) RETURN t {.name, elementId: elementId(t)} ORDER BY t.name } AS team,
  COLLECT { MATCH (e)-[:REPORTS_TO]->(m:Employee) RETURN m {.name, elementId: elementId(m)} ORDER BY m.name } AS manager
ORDER BY employee.name LIMIT 50
"""
_PRODUCTS = """
MATCH (p:Product)
WHERE ($query IS NULL OR any(text IN [p.name, p.summary] WHERE toLower(toStringOrNull(text)) CONTAINS toLower($query)))
  AND ($category IS NULL OR toLower(toStringOrNull(p.category)) = toLower($category))
RETURN p {.name, elementId: elementId(p)} AS product, p.category AS category, p.status AS status,
  COLLECT { MATCH (f:RegulatoryFiling)-[:FILED_FOR]->(p) RETURN f ORDER BY f.name } AS filings
ORDER BY product.name LIMIT 50
"""


def _employees(arguments: _Employees, rows: list[dict[str, Any]]) -> Any:
    """A misspelt name is an error, so that it does not read as the fact that there is nobody."""
    remarks = []
    for kind, given in arguments.model_dump(exclude_none=True).items():
        names = sorted(set(rows[0]["matched"][kind]))
        if not names:
            return {"error": f"Nothing matches the {kind} {given!r}. list_nodes has the names."}
        if names[0].lower() != given.lower():
            remarks.append(f"The {kind} {given!r} matched {', '.join(map(repr, names))}.")
    found = [{column: row[column] for column in row if column != "matched"} for row in rows if row["employee"]]
    return Outcome(found, remark=" ".join(remarks))


def _products(arguments: _Products, rows: list[dict[str, Any]]) -> Any:
    if not rows:
        return {"error": f"Nothing matches {arguments.model_dump_json(exclude_none=True)}. list_nodes has the names."}
    return [row | {"filings": [_filing(node) for node in row["filings"]]} for row in rows]


def _filing(node: dict[str, Any]) -> dict[str, Any]:
    """Its authority, its status and whichever dates it has."""
    left_out = (GRAPH.summary, GRAPH.embedding, GRAPH.graph_id)
    return {"elementId": node["elementId"]} | {k: v for k, v in node["properties"].items() if k not in left_out}


get_employees = Tool(
    name="get_employees",
    description="List everyone in a team, on a product or both, with title, team and manager. Prefer it to a search "
    "for any question about who or how many. An exact name wins; otherwise the result says which names matched.",
    arguments=_Employees,
    translator=lambda arguments: (_EMPLOYEES, arguments.model_dump()),
    present=_employees,
)
search_products = Tool(
    name="search_products",
    description="List products with their category, their status and every regulatory filing with its dates. Without "
    "arguments it lists them all. A filing is cleared if its status is `cleared`, `certified` or `approved`, and not "
    "if it is `under review` or `withdrawn`.",
    arguments=_Products,
    translator=lambda arguments: (_PRODUCTS, arguments.model_dump()),
    present=_products,
)
TOOLS = [get_employees, search_products]


def toolset(db: Neo4jDatabase, graph_id: str = "company", **options: Any) -> RetrievalToolset:
    """All six tools on one copy of the graph. `options` go to `RetrievalToolset`."""
    return RetrievalToolset(db, GRAPH, graph_id=graph_id, tools=TOOLS, **options)
