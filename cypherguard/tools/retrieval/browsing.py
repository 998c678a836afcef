"""`list_nodes`, `get_neighborhood` and `get_details`, whose results say whether they are complete."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from cypherguard.tools.errors import ToolError
from cypherguard.tools.fragments import quoted
from cypherguard.tools.retrieval.listing import Line, Listing, Ref, fits, flat, named
from cypherguard.tools.retrieval.reader import Reader, either

MAX_EPISODE_CHARS = 3000
# Summaries are shortened step by step, so that as many nodes as possible fit in one result.
_SUMMARY_CHARS = (160, 120, 80, 60, 40, 32, 24)
_VALUE_CHARS, _ATTRIBUTES_CHARS = 60, 600


def list_nodes(reader: Reader, label: str, order_by: str, limit: int) -> Listing:
    degree = f"COUNT {{ MATCH (x)-[:{reader.types}]-(:{reader.labels}) }}"
    order = "degree DESC, name, id" if order_by == "degree" else "name, id"
    cypher = f"MATCH (x:{quoted(label)}) RETURN x, {reader.columns('n')}, {degree} AS degree ORDER BY {order}"
    rows, more = reader.rows(cypher, {}, limit)
    for summary_chars in _SUMMARY_CHARS:
        lines = [_node_line(reader, row, summary_chars) for row in rows]
        if fits(lines):
            break
    return Listing(lines, more, advice="There are more: search to find a particular one.")


def _node_line(reader: Reader, row: dict[str, Any], summary_chars: int) -> Line:
    graph, own = reader.graph, reader.attributes(row["x"])
    summary = flat(own.pop(graph.summary, ""), summary_chars)
    own.pop(graph.name, None)
    listed = [f"{flat(key, _VALUE_CHARS)}={flat(own[key], _VALUE_CHARS)}" for key in sorted(own)]
    attributes = f" [{flat(', '.join(listed), _ATTRIBUTES_CHARS)}]" if listed else ""
    title = reader.item("n", row | {"text": None}).line
    return [*title, f" degree {row['degree']}{attributes}", f": {summary}" if summary else ""]


def neighborhood(reader: Reader, ref: Ref, types: Sequence[str] | None, direction: str, limit: int) -> Listing:
    if ref.kind == "e":
        raise ToolError("That is an edge. Give the handle of one of its two nodes.")
    if ref.kind == "p":
        if types or direction == "in" or not reader.mentions:
            raise ToolError("An episode has no edges. Without edge_types and direction, this lists the nodes in it.")
        match = f"MATCH (p:{reader.episodes})-[:{reader.mentions}]->(x:{reader.labels}) WHERE elementId(p) = $id"
        rows, more = reader.rows(
            f"{match} RETURN DISTINCT {reader.columns('n')} ORDER BY name, id", {"id": ref.element_id}, limit
        )
        lines = [reader.item("n", row).line for row in rows]
    else:
        edge = f"(a:{reader.labels})-[x:{either(types) if types else reader.types}]->(b:{reader.labels})"
        branches = " UNION ".join(
            f"MATCH {edge} WHERE elementId({end}) = $id RETURN {reader.columns('e')}"
            for end in {"out": "a", "in": "b", "both": "ab"}[direction]
        )
        cypher = f"CALL () {{ {branches} }} RETURN * ORDER BY type, a_name, b_name, id"
        rows, more = reader.rows(cypher, {"id": ref.element_id}, limit)
        lines = [reader.item("e", row).line for row in rows]
    if not rows:
        _element(reader, ref)  # so that a node that has gone does not read as one without neighbours
    return Listing(lines, more, advice="There are more: narrow it by edge_types or direction.")


def details(reader: Reader, ref: Ref) -> Listing:
    graph, element = reader.graph, _element(reader, ref)
    shown = reader.attributes(element)
    if ref.kind == "e":
        ends = Ref("n", element["startNodeElementId"]), Ref("n", element["endNodeElementId"])
        title: Line = [ref, " ", ends[0], f" -{flat(element['type'])}-> ", ends[1]]
    else:
        labels = [label for label in (*graph.node_labels, graph.episode_label) if label in element["labels"]]
        title = [ref, f" {flat(':'.join(map(str, labels)))} {named(shown.pop(graph.name, None))}"]
    main = {"n": graph.summary, "e": graph.fact, "p": graph.content}[ref.kind]
    text, heading = flat(shown.pop(main, "")), "complete"
    if len(text) > MAX_EPISODE_CHARS:
        heading = f"truncated at {MAX_EPISODE_CHARS} characters of {len(text)}"
    lines = [title, *([[f"{flat(main)}: {text[:MAX_EPISODE_CHARS]}"]] if text else ())]
    lines += [
        [f"{flat(key)}: {flat(shown[key])}"]
        for key in sorted(shown, key=lambda key: (len(flat(shown[key])) > 200, key))
    ]
    return Listing(lines, advice="The item has more text than one result holds.", heading=heading)


def _element(reader: Reader, ref: Ref) -> dict[str, Any]:
    """Looked up afresh within the graph, since the server gives a deleted element's id to another."""
    if ref.kind == "e":
        match = f"(:{reader.labels})-[x:{reader.types}]->(:{reader.labels}) WHERE"
    else:
        match = f"(x:{reader.labels if ref.kind == 'n' else reader.episodes}) WHERE"
    rows, _ = reader.rows(f"MATCH {match} elementId(x) = $id RETURN x", {"id": ref.element_id}, 1)
    if not rows:
        raise ToolError("That item is no longer in the graph.")
    return dict(rows[0]["x"])
