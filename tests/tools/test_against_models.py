"""On random graphs with values of odd types, each tool gives what a plain Python model of it gives."""

import datetime
import random
import re
from collections import Counter
from typing import NamedTuple

import pytest

from cypherguard import Neo4jDatabase, Policy
from cypherguard.examples import company
from cypherguard.tools import entity_tools

SEEDS = range(6)


class Edge(NamedTuple):
    start: int
    type: str
    end: int
    own: dict


def store(server, nodes, edges):
    """`nodes` maps a number to a label and properties."""
    server.run("MATCH (n) DETACH DELETE n")
    rows = [{"at": at, "label": label, "own": own} for at, (label, own) in nodes.items()]
    server.run("UNWIND $rows AS row CREATE (n:$(row.label)) SET n = row.own, n.at = row.at", rows=rows)
    join = """UNWIND $rows AS row MATCH (a {at: row.start}), (b {at: row.end})
    CREATE (a)-[r:$(row.type)]->(b) SET r = row.own"""
    server.run(join, rows=[edge._asdict() for edge in edges])


def drawn(rng, **choices):
    return {key: value for key, values in choices.items() if (value := rng.choice(values)) is not None}


def is_text(stored, wanted):
    return any(str(item).lower() == wanted.lower() for item in (stored if isinstance(stored, list) else [stored]))


def distances(edges, origins, most):
    hops = dict.fromkeys(origins, 0)
    for step in range(1, most + 1):
        pairs = [pair for edge in edges for pair in ((edge.start, edge.end), (edge.end, edge.start))]
        hops = {far: step for near, far in pairs if near in hops} | hops
    return hops


def test_the_entity_tools(neo4j_latest):
    neo4j_latest.reset()
    for seed in SEEDS:
        check_entity_tools(neo4j_latest, random.Random(seed))


def check_entity_tools(server, rng):
    days = [datetime.date(2019, 1, 1), datetime.date(2021, 1, 1), "2019-06-01", "2021-06-01", None]
    labels, kinds = (
        ["Ada", "ADA", "Bob", 42, ["Ada", "x"], 2.5, None],
        ["person", "Person", ["place", "person"], 7, None],
    )
    entities = {at: {"id": f"e{at}"} | drawn(rng, label=labels, entity_type=kinds, day=days) for at in range(14)}
    entities[0] |= {"label": "Ada", "entity_type": "place", "day": days[0]}
    chunks = {at: {"id": f"c{at}", "text": "t", "document_id": "d", "index": at} for at in range(14, 18)}
    own = {"since": [2001, 2015, "long ago", None], "score": [0.2, 0.9, "high", None]}
    edges = [Edge(a, rng.choice("AB"), b, drawn(rng, **own)) for a, b in (rng.sample(range(14), 2) for _ in range(18))]
    edges += [Edge(0, "A", 1, {"since": 2015, "score": 0.9}), Edge(1, "B", 1, {})]
    mentions = [Edge(rng.randrange(14), "MENTIONED_IN", rng.randrange(14, 18), {}) for _ in range(14)]
    store(
        server,
        {at: ("Entity" if at < 14 else "Chunk", own) for at, own in (entities | chunks).items()},
        edges + mentions,
    )
    db = Neo4jDatabase(driver=server.driver)
    tools = entity_tools(schema=db.load_schema(), policy=Policy(max_limit=8))

    def check(name, arguments, expected, key=lambda row: row["entity"]["at"]):
        result = tools.answer(name, arguments, db)
        assert not result.is_error, (name, arguments, result.text)
        found, expected = Counter(map(key, result.value)), Counter(expected)
        assert found <= expected and (found == expected or result.reached_limit), (name, arguments)

    def having(key, wanted):
        return [at for at, own in entities.items() if is_text(own.get(key), wanted)]

    for label in ("ada", "42", "nobody"):
        check("search_entity", {"label": label}, having("label", label))
    for limit in (1, 8):
        check("list_entities", {"entity_type": "PERSON", "limit": limit}, having("entity_type", "person"))
    late = [at for at, own in entities.items() if str(own.get("day", "")) >= "2020"]
    check("list_entities", {"filters": [{"property": "day", "operator": "gte", "value": "2020-01-01"}]}, late)
    for origin in (0, 1, *rng.sample(range(2, 14), 2)):
        start = {"entity_id": f"e{origin}"}
        ends = [(e, e.end if e.start == origin else e.start) for e in edges if origin in (e.start, e.end)]
        since = {"filters": [{"property": "since", "operator": "gt", "value": 2010}]}
        check("get_entity_relations", start, [far for _, far in ends])
        check("get_entity_relations", start | since, [far for e, far in ends if e.own.get("since") == 2015])
        check("get_entity_relations", start | {"min_score": 0.5}, [far for e, far in ends if e.own.get("score") == 0.9])
        people = having("entity_type", "person")
        check(
            "get_entity_relations",
            start | {"relation_type": "A", "target_entity_type": "person"},
            [far for e, far in ends if e.type == "A" and far in people],
        )
        near = [(at, hops) for at, hops in distances(edges, [origin], 2).items() if hops]
        check("get_neighbors", start | {"max_hops": 2}, near, lambda row: (row["entity"]["at"], row["hops"]))
        members = distances(edges, [origin], 1)
        inside = [(at, sum(e.start == at and e.end in members for e in edges)) for at in members]
        if len(members) <= 8:
            check(
                "get_subgraph",
                {"entity_ids": [f"e{origin}"]},
                inside,
                lambda r: (r["entity"]["at"], len(r["relations"])),
            )
        check(
            "get_chunks_for_entity",
            start,
            {e.end for e in mentions if e.start == origin},
            lambda r: r["chunk"]["index"],
        )
        hops = [hops for at, hops in distances(edges, [origin], 3).items() if at == 13]
        path = {"source_entity_id": f"e{origin}", "target_entity_id": "e13", "max_depth": 3}
        check("find_shortest_path", path, hops, lambda row: row["hops"])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_retrieval_tools(neo4j_latest, seed):
    rng, labels = random.Random(seed), ["Employee", "Employee", "Team", "Product", "RegulatoryFiling", "Episode"]
    odd = {"summary": ["word", "word " * 80, 5, ["word"], None], "title": ["Chief", 3.5, [1, 2], None]}
    pins = {"graph_id": ["g"] * 8 + ["h", None], "level": [1] * 10 + [2, "1", [1], None]}
    nodes = {at: (labels[at % 6], {"name": f"word x{at}x"} | drawn(rng, **odd, **pins)) for at in range(36)}
    pins["graph_id"] = ["g", None] * 3 + ["h"]
    edges = []
    for start, kind, end in [
        ("Employee", "MEMBER_OF", "Team"),
        ("Employee", "WORKS_ON", "Product"),
        ("Employee", "REPORTS_TO", "Employee"),
        ("RegulatoryFiling", "FILED_FOR", "Product"),
        ("Episode", "MENTIONS", "Employee"),
    ] * 16:
        a, b = (rng.choice([at for at in nodes if nodes[at][0] == label]) for label in (start, end))
        edges.append(Edge(a, kind, b, {"fact": f"word y{len(edges)}y"} | drawn(rng, **pins)))
    if not seed:
        neo4j_latest.reset()
    store(neo4j_latest, nodes, edges)
    db = Neo4jDatabase(driver=neo4j_latest.driver)
    company.GRAPH.create_indexes(db.with_options(policy=Policy(allow={"schema"})))
    run = company.toolset(db, "g", security_filters={"level": 1}).start(budgeted=False)

    seen = {at: label for at, (label, own) in nodes.items() if (own.get("graph_id"), own.get("level")) == ("g", 1)}
    allowed = {
        at: edge
        for at, edge in enumerate(edges)
        if {edge.start, edge.end} <= seen.keys() and (edge.own.get("graph_id", "g"), edge.own.get("level")) == ("g", 1)
    }
    facts, handles = {at: edge for at, edge in allowed.items() if edge.type != "MENTIONS"}, {}

    def check(name, expected, mark="x", **arguments):
        """Each line is about the first node that it names, or about its fact."""
        heading, *lines = (text := run.answer(name, arguments).text).split("\n")
        assert heading.startswith(("complete", "truncated", "ranked")), (name, arguments, text)
        assert set(numbers(text)) <= seen.keys() and set(numbers(text, "y")) <= facts.keys(), (name, arguments)
        found = sorted(numbers(line, mark)[0] for line in lines)
        assert set(found) <= set(expected), (name, arguments)
        if heading.startswith("complete") or (heading.startswith("ranked") and len(expected) <= 8):
            assert found == sorted(expected), (name, arguments)
        handles.update({int(at): handle for handle, at in re.findall(r'\b([np]\d+) (?:\w+ )?"word x(\d+)x', text)})
        return lines

    def labelled(*wanted):
        return [at for at in seen if seen[at] in wanted]

    def starts(kind, end):
        return {edge.start for edge in allowed.values() if (edge.type, edge.end) == (kind, end)}

    for label in company.GRAPH.node_labels:
        check("list_nodes", labelled(label), label=label, limit=2)
        for line in check("list_nodes", labelled(label), label=label):
            assert f" degree {sum(numbers(line)[0] in (e.start, e.end) for e in facts.values())}" in line
    check("search_context", facts, "y", query="word", limit=20)
    check("search_context", labelled("Episode"), query="word", scope="episodes", limit=20)
    check("search_context", labelled("Team"), query="word", scope="nodes", node_labels=["Team"], limit=20)
    for at, handle in list(handles.items()):
        if seen[at] == "Episode":
            mentioned = {edge.end for edge in allowed.values() if edge.start == at}
            check("get_neighborhood", mentioned, handle=handle)
            around = distances(facts.values(), mentioned, 2)
            check("search_context", around, query="zzz", scope="nodes", near=[handle], limit=20)
        else:
            check("get_neighborhood", [n for n, e in facts.items() if at in (e.start, e.end)], "y", handle=handle)
        heading, title, *rest = run.answer("get_details", {"handle": handle}).text.split("\n")
        assert (heading, numbers(title), len(rest)) == ("complete", [at], 1 + len(nodes[at][1].keys() & odd.keys()))
    for at in labelled("Team", "Product"):
        argument, kind = ("team", "MEMBER_OF") if seen[at] == "Team" else ("product", "WORKS_ON")
        for line in check("get_employees", starts(kind, at), **{argument: f"x{at}x"}):
            employee, *others = numbers(line)
            theirs = [e.end for e in facts.values() if e.start == employee and e.type != "WORKS_ON"]
            assert set(others) == set(theirs)
    for line in check("search_products", labelled("Product")):
        assert set(numbers(line)[1:]) == starts("FILED_FOR", numbers(line)[0])


def numbers(text, mark="x"):
    return [int(number) for number in re.findall(rf"word {mark}(\d+){mark}", text)]
