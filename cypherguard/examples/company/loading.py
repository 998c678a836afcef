"""Write the company into a database."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

from cypherguard.examples.company.data import EMPLOYEES, EPISODES, FILINGS, PRODUCTS, TEAMS
from cypherguard.examples.company.tools import GRAPH

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase

_Properties = dict[str, Any]


def load(
    db: Neo4jDatabase, graph_id: str = "company", *, embedder: Callable[[str], Iterable[float]] | None = None
) -> None:
    """Write one copy of the graph and create its indexes. A second call changes nothing.

    `db` needs `Policy(read_only=False, allow={"schema"})`, and no schema.
    """

    def stored(properties: _Properties, text: str) -> _Properties:
        vector = {"embedding": [float(number) for number in embedder(text)]} if embedder else {}
        return properties | vector | {"graph_id": graph_id}

    GRAPH.create_indexes(db, dimensions=len(list(embedder("size"))) if embedder else None)
    for label, nodes in _nodes().items():
        rows = [stored(node, f"{node['name']}. {node.get('summary') or node['content']}") for node in nodes]
        merge = f"MERGE (n:{label} {{graph_id: $graph, name: row.name}}) SET n += row"
        db.execute(f"UNWIND $rows AS row {merge}", {"rows": rows, "graph": graph_id})
    groups: dict[tuple[str, str, str], list[_Properties]] = {}
    for pattern, start, end, fact in _edges():
        properties = stored({"fact": fact}, fact) if fact else {}
        groups.setdefault(pattern, []).append({"start": start, "end": end, "properties": properties})
    for (source, kind, target), rows in groups.items():
        db.execute(
            f"UNWIND $rows AS row MATCH (a:{source} {{graph_id: $graph, name: row.start}}) "
            f"MATCH (b:{target} {{graph_id: $graph, name: row.end}}) MERGE (a)-[r:{kind}]->(b) SET r += row.properties",
            {"rows": rows, "graph": graph_id},
        )


def _nodes() -> dict[str, list[_Properties]]:
    return {
        "Team": [{"name": name, "summary": summary} for name, summary in TEAMS.items()],
        "Product": [dict(zip(("name", "category", "status", "summary"), row, strict=True)) for row in PRODUCTS],
        "Employee": [
            {"name": name, "title": title, "summary": f"{title} in {team}."} for name, title, team, *_ in EMPLOYEES
        ],
        "RegulatoryFiling": [
            {"name": name, "authority": authority, "status": status, "filed": date.fromisoformat(filed)}
            | ({"decided": date.fromisoformat(decided)} if decided else {})
            | {"summary": f"The {authority} filing for {product}: {status}."}
            for name, product, authority, status, filed, decided in FILINGS
        ],
        "Episode": [dict(zip(("name", "report_type", "product", "content"), row, strict=True)) for row in EPISODES],
    }


def _edges() -> Iterator[tuple[tuple[str, str, str], str, str, str | None]]:
    for name, title, team, manager, products in EMPLOYEES:
        yield ("Employee", "MEMBER_OF", "Team"), name, team, f"{name} is a member of {team}, as {title}."
        if manager:
            yield ("Employee", "REPORTS_TO", "Employee"), name, manager, f"{name} reports to {manager}."
        for product in products:
            yield ("Employee", "WORKS_ON", "Product"), name, product, f"{name} works on {product}."
    for name, product, authority, status, *_ in FILINGS:
        fact = f"{name} was filed with {authority} for {product}, and is {status}."
        yield ("RegulatoryFiling", "FILED_FOR", "Product"), name, product, fact
    names = [(label, node["name"]) for label, nodes in _nodes().items() if label != "Episode" for node in nodes]
    for title, _, product, text in EPISODES:
        for label, name in names:
            if name == product if label == "Product" else name in text:
                yield ("Episode", "MENTIONS", label), title, name, None
