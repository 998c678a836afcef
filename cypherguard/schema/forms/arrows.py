"""A drawing from arrows.app, exported as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cypherguard.schema.errors import member, name_at, names_at, object_at, objects_at, referred
from cypherguard.schema.forms.collecting import Collector
from cypherguard.schema.type_names import normal_type


def fits(data: Mapping[Any, Any]) -> bool:
    graph = data.get("graph", data)  # the app's own save file wraps the drawing
    return isinstance(graph, Mapping) and isinstance(graph.get("nodes"), list) and "relationships" in graph


def sections(data: Mapping[Any, Any]) -> dict[str, Any]:
    graph, found, labels = data.get("graph", data), Collector(), {}
    for path, node in objects_at("", graph, "nodes"):
        # The caption is all that many drawings give a node. Beside a label, it is the name of an example.
        given = node.get("labels") or filter(None, [node.get("caption")])
        labels[name_at(f"{path}.id", node.get("id"))] = own = names_at(f"{path}.labels", given)
        found.node(own, _properties(path, node))
    for path, arrow in objects_at("", graph, "relationships"):
        if arrow.get("type"):
            found.relationship(name := name_at(f"{path}.type", arrow["type"]), _properties(path, arrow))
            starts, ends = (referred(f"{path}.{key}", labels, arrow.get(key)) for key in ("fromId", "toId"))
            found.pattern(starts, name, ends)
    return found.sections()


def _properties(path: str, element: Mapping[Any, Any]) -> list[tuple[str, str]]:
    path = f"{path}.properties"
    given = object_at(path, element.get("properties") or {}).items()
    return [(name_at(member(path, key), key), _type(str(value).strip())) for key, value in given if key]


def _type(text: str) -> str:
    """People write the name of a type, an example value or a remark."""
    digits = text.removeprefix("-")
    if digits.replace(".", "", 1).isdecimal():
        return "FLOAT" if "." in digits else "INTEGER"
    if text.lower() in ("true", "false"):
        return "BOOLEAN"
    return "STRING" if text.startswith(("'", '"')) else normal_type(text)
