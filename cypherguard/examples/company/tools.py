"""The mapping of the company graph, and two tools for the questions that it is asked most."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from cypherguard.tools import ContextGraph, RetrievalToolset, Tool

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

    team: _Words | None = Field(None, description="Any part of a team's name, in any letter case.")
    product: _Words | None = Field(None, description="Any part of the name of a product that they work on.")

    @model_validator(mode="after")
    def _one_or_both(self) -> _Employees:
        if self.team is None and self.product is None:
            raise ValueError("give team, product or both")
        return self


class _Products(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: _Words | None = Field(None, description="Any part of a product's name or summary, in any letter case.")
    category: _Words | None = Field(None, description="A category, such as monitoring or infusion.")


# Neither query names the graph id: the toolset runs both within it. A map with `elementId` is shown as a handle.
_EMPLOYEES = """
MATCH (e:Employee)
WHERE ($team IS NULL OR EXISTS { (e)-[:MEMBER_OF]->(t:Team) WHERE toLower(t.name) CONTAINS toLower($team) })
  AND ($product IS NULL OR EXISTS { (e)-[:WORKS_ON]->(p:Product) WHERE toLower(p.name) CONTAINS toLower($product) })
RETURN e {.name, elementId: elementId(e)} AS employee, e.title AS title,
  COLLECT { MATCH (e)-[:MEMBER_OF]->(t:Team) RETURN t {.name, elementId: elementId(t)} ORDER BY t.name } AS team,
  COLLECT { MATCH (e)-[:REPORTS_TO]->(m:Employee) RETURN m {.name, elementId: elementId(m)} ORDER BY m.name } AS manager
ORDER BY employee.name LIMIT 50
"""
_PRODUCTS = """
MATCH (p:Product)
WHERE ($query IS NULL OR toLower(p.name + ' ' + coalesce(p.summary, '')) CONTAINS toLower($query))
  AND ($category IS NULL OR toLower(p.category) = toLower($category))
RETURN p {.name, elementId: elementId(p)} AS product, p.category AS category, p.status AS status,
  COLLECT {
    MATCH (f:RegulatoryFiling)-[:FILED_FOR]->(p)
    RETURN f {.name, .authority, .status, elementId: elementId(f)} ORDER BY f.name
  } AS filings
ORDER BY product.name LIMIT 50
"""


def _or_error(arguments: BaseModel, rows: list[dict[str, Any]]) -> Any:
    """A misspelt name must not read as the fact that there is nobody."""
    return rows or {
        "error": f"Nothing matches {arguments.model_dump_json(exclude_none=True)}. list_nodes has the names."
    }


get_employees = Tool(
    name="get_employees",
    description="List everyone in a team, on a product or both, with title, team and manager. Prefer it to a search "
    "for any question about who or how many.",
    arguments=_Employees,
    translator=lambda arguments: (_EMPLOYEES, arguments.model_dump()),
    present=_or_error,
)
search_products = Tool(
    name="search_products",
    description="List products with their category, their status and every regulatory filing. Without arguments it "
    "lists them all.",
    arguments=_Products,
    translator=lambda arguments: (_PRODUCTS, arguments.model_dump()),
    present=_or_error,
)
TOOLS = [get_employees, search_products]


def toolset(db: Neo4jDatabase, graph_id: str = "company", **options: Any) -> RetrievalToolset:
    """All six tools on one copy of the graph. `options` go to `RetrievalToolset`."""
    return RetrievalToolset(db, GRAPH, graph_id=graph_id, tools=TOOLS, **options)
