"""Read the output of `apoc.meta.schema`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cypherguard.schema.errors import items_at, member, name_at, object_at, type_at, unexpected


def fits(data: Mapping[Any, Any]) -> bool:
    return any(isinstance(e, Mapping) and e.get("type") in ("node", "relationship") for e in data.values())


def sections(data: Mapping[Any, Any]) -> dict[str, Any]:
    """The keywords of `GraphSchema` for a map from each label and type to its description."""
    nodes: dict[str, dict[str, str]] = {}
    relationships: dict[str, dict[str, str]] = {}
    hops: dict[str, dict[str, tuple[str, list[str]]]] = {}
    for key, entry in data.items():
        path = member("", key)
        name, kind = name_at(path, key), object_at(path, entry).get("type")
        if kind == "relationship":
            # The suffix tells a type from a label of the same name.
            relationships.setdefault(name.removesuffix(" (RELATIONSHIP)"), {}).update(_properties(path, entry))
            continue
        if kind != "node":
            raise unexpected(f"{path}.type", '"node" or "relationship"', kind)
        nodes[name] = _properties(path, entry)
        for rel_type, hop in object_at(f"{path}.relationships", entry.get("relationships", {})).items():
            here = member(f"{path}.relationships", rel_type)
            direction = object_at(here, hop).get("direction")
            if direction not in ("out", "in"):
                raise unexpected(f"{here}.direction", '"out" or "in"', direction)
            relationships.setdefault(name_at(here, rel_type), {}).update(_properties(here, hop))
            others = [name_at(*item) for item in items_at(f"{here}.labels", hop.get("labels"))]
            hops.setdefault(rel_type, {})[name] = direction, others
    patterns = [(start, rel_type, end) for rel_type in hops for start, end in _arrows(hops[rel_type])]
    return {"node_properties": nodes, "relationship_properties": relationships, "patterns": patterns}


def _arrows(hops: dict[str, tuple[str, list[str]]]) -> set[tuple[str, str]]:
    """The (start, end) pairs of one type.

    Where a label both starts and ends the type, APOC says "out" and lists its targets and then its sources, with no
    mark between them. The first is a target, and each arrow that is known places the mark in the list at its other
    end. A pair that this leaves open is kept in both directions, so that no sound query is refused.
    """
    known = {(other, label) for label, (way, others) in hops.items() if way == "in" for other in others}
    outgoing = {label: others for label, (way, others) in hops.items() if way == "out" and others}
    for label, others in outgoing.items():
        known |= {(label, other) for other in others if other == others[0] or others.count(other) > 1}
    size = -1
    while size < len(known):
        size = len(known)
        for label, others in outgoing.items():
            for at, other in enumerate(others):
                twice = others.count(other) > 1
                if others.index(other) == at and (twice or (label, other) in known):
                    known.update((label, target) for target in others[: at + 1])
                elif twice or (other, label) in known:
                    known.update((source, label) for source in others[at:])
    return known | {(label, o) for label, others in outgoing.items() for o in others if (o, label) not in known}


def _properties(path: str, entry: Mapping[Any, Any]) -> dict[str, str]:
    types = {}
    for key, details in object_at(f"{path}.properties", entry.get("properties", {})).items():
        here = member(f"{path}.properties", key)
        kind = type_at(f"{here}.type", object_at(here, details).get("type"))
        types[name_at(here, key)] = f"LIST<{kind}>" if details.get("array") else kind
    return types
