"""A schema as the lines of a prompt, without bookkeeping and with base labels folded."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from cypherguard.schema.content import Pattern, SchemaContent
from cypherguard.schema.indexes import Index
from cypherguard.schema.profile import Cardinality, Profile, PropertyProfile
from cypherguard.schema.rendering import escaped, shown, shown_value
from cypherguard.syntax import quote_string

NODES, RELATIONSHIPS, PATTERNS, LABEL_SETS, INDEXES = range(5)
# What Bloom, NeoDash, neo4j-migrations and Liquibase store in a graph for themselves.
_BOOKKEEPING = ("_Bloom_", "_Neodash_", "__Neo4jMigration", "__Liquibase")
_LONGEST_DESCRIPTION = 200
_MOST_LISTED = 12
_TO_ONE: dict[Cardinality | None, str] = {
    Cardinality(False, False): " // one to one",
    Cardinality(False, True): " // many to one",
    Cardinality(True, False): " // one to many",
}


class Item(NamedTuple):
    """What one line is about. `key` is a name, a pattern, a sorted tuple of labels or an index."""

    section: int
    key: Any


class Outline:
    """`lines` has every line in order. `members` gives the labels and types that a line of a later section names."""

    def __init__(self, schema: SchemaContent) -> None:
        self.schema, self._shown = schema, cache(shown)
        self.profile = schema.profile or Profile()
        labels, types, patterns = _without_bookkeeping(schema)
        sets = [names for names in schema.label_sets or () if names <= labels]
        # Each base label, with the labels that it occurs beside.
        self.bases = _base_labels(labels, sets)
        self._others = labels - self.bases.keys()
        owners = [Item(NODES, name) for name in sorted(labels)] + [Item(RELATIONSHIPS, name) for name in sorted(types)]
        self.lines = {item: self.owner_line(item) for item in owners}
        self.members: dict[Item, tuple[Item, ...]] = {}
        for start, name, end in sorted(_folded(patterns, self.bases)):
            line = f"(:{self._shown(start)})-[:{self._shown(name)}]->(:{self._shown(end)})"
            line += _TO_ONE.get(self.profile.cardinalities.get((start, name, end)), "")
            self._add(Item(PATTERNS, (start, name, end)), line, [start, end], [name])
        for names in sorted({own for names in sets if len(own := tuple(sorted(names - self.bases.keys()))) > 1}):
            self._add(Item(LABEL_SETS, names), f"(:{':'.join(map(self._shown, names))})", names, [])
        for index in sorted(schema.indexes or ()):
            of_nodes = index.entity == "NODE"
            known = [owner for owner in index.owners if owner in (labels if of_nodes else types)]
            if index.kind in ("FULLTEXT", "VECTOR") and index.name and known:
                self._add(Item(INDEXES, index), _index_line(index), known * of_nodes, known * (not of_nodes))
        self.links: dict[Item, list[Item]] = {item: [] for item in owners}
        for link, members in self.members.items():
            for owner in members:
                self.links[owner].append(link)
        self.counts = Counter(item.section for item in self.lines)
        self.whole = self.text(self.lines)

    def text(self, lines: Mapping[Item, str]) -> str:
        unknown = " (their properties are not known)"
        titles = {
            NODES: "Nodes" + unknown * (self.schema.node_properties is None),
            RELATIONSHIPS: "Relationships" + unknown * (self.schema.relationship_properties is None),
            PATTERNS: "Patterns",
            LABEL_SETS: "Labels that occur together",
            INDEXES: "Indexes",
        }
        sections = defaultdict(list)
        for item in sorted(lines):
            sections[item.section].append(lines[item])
        return "\n".join(f"{titles[section]}:\n" + "\n".join(own) for section, own in sections.items())

    def properties(self, owner: Item) -> Mapping[str, str]:
        section = self.schema.node_properties if owner.section == NODES else self.schema.relationship_properties
        if section is None:
            return {}
        if owner.section == NODES and (beside := self.bases.get(owner.key)):
            # A base label has every property of every label. Those of only a few are shown with them.
            counts = Counter(key for label in beside for key in section[label])
            return {key: kind for key, kind in section[owner.key].items() if not 0 < counts[key] < len(beside) / 2}
        return section[owner.key]

    def owner_line(self, owner: Item, keys: Collection[str] | None = None) -> str:
        """The line of a label or a type. With `keys` it has only those properties, and counts the others."""
        every = self.properties(owner)
        kept = [key for key in every if keys is None or key in keys]
        entries = [f"{self._shown(key)}: {every[key]}" for key in kept]
        entries += [f"... {len(every) - len(kept)} more"] * (len(kept) < len(every))
        inside = f":{self._shown(owner.key)}" + (f" {{{', '.join(entries)}}}" if entries else "")
        described = self.schema.property_descriptions.get(owner.key, {})
        remarks = [self._base_remark(owner.key)] if owner.section == NODES and owner.key in self.bases else []
        remarks += [_brief(text)] if (text := self.schema.descriptions.get(owner.key)) else []
        remarks += [f"{self._shown(key)}: {_brief(described[key])}" for key in kept if key in described]
        profiles = self.profile.of(owner.section == NODES, owner.key)
        data = [(key, _data_remark(profiles[key], every[key])) for key in kept if key in profiles]
        remarks += [f"{self._shown(key)} {remark}" for key, remark in data if remark]
        line = f"({inside})" if owner.section == NODES else f"[{inside}]"
        return f"{line} // {' | '.join(remarks)}" if remarks else line

    def _base_remark(self, label: str) -> str:
        beside, apart = self.bases[label], self._others - self.bases[label]
        names = sorted(beside if len(beside) < len(apart) else apart)
        listed = ", ".join(map(self._shown, names[:_MOST_LISTED])) + ", ..." * (len(names) > _MOST_LISTED)
        where = listed if len(beside) < len(apart) else "every other label" + f" but {listed}" * bool(apart)
        return f"A base label, on nodes of {where}. It can stand for them in a pattern."

    def _add(self, item: Item, line: str, labels: Iterable[str], types: Iterable[str]) -> None:
        self.lines[item] = line
        named = [*(Item(NODES, name) for name in labels), *(Item(RELATIONSHIPS, name) for name in types)]
        self.members[item] = tuple(dict.fromkeys(named))


@lru_cache(maxsize=16)
def outline_of(schema: SchemaContent) -> Outline:
    return Outline(schema)


def _without_bookkeeping(schema: SchemaContent) -> tuple[set[str], set[str], list[Pattern]]:
    labels = {label for label in schema.labels if not label.startswith(_BOOKKEEPING)}
    patterns = [pattern for pattern in schema.patterns or () if pattern[0] in labels and pattern[2] in labels]
    only_theirs = {name for _, name, _ in schema.patterns or ()} - {name for _, name, _ in patterns}
    types = {name for name in schema.relationship_types - only_theirs if not name.startswith(_BOOKKEEPING)}
    return labels, types, [pattern for pattern in patterns if pattern[1] in types]


def _base_labels(labels: set[str], sets: list[frozenset[str]]) -> dict[str, set[str]]:
    """Those beside nearly every other label, and those like `__Entity__` that a tool puts beside several."""
    beside: dict[str, set[str]] = defaultdict(set)
    for names in sets:
        for label in names:
            beside[label].update(names - {label})
    counts = Counter(label for names in sets for label in names)
    bases = {
        label
        for label, others in beside.items()
        if (counts[label] >= max(5, 0.8 * len(sets)) and len(others) >= 0.8 * (len(labels) - 1))
        or (label.startswith("__") and label.endswith("__") and counts[label] > 1)
    }
    return {label: own for label in sorted(bases) if (own := beside[label] - bases)}


def _folded(patterns: list[Pattern], bases: Mapping[str, set[str]]) -> list[Pattern]:
    """The patterns, less those that only repeat another with a base label in place of one of its labels."""
    if not bases:
        return patterns
    implied = set()
    for start, name, end in patterns:
        starts, ends = ([own, *(base for base in bases if own in bases[base])] for own in (start, end))
        implied.update([(first, name, last) for first in starts for last in ends][1:])
    return [pattern for pattern in patterns if pattern not in implied]


def _index_line(index: Index) -> str:
    what, column = ("Nodes", "node") if index.entity == "NODE" else ("Relationships", "relationship")
    kind, arguments = ("fulltext", "'some words'") if index.kind == "FULLTEXT" else ("vector", "10, $vector")
    name = "".join(c if c.isprintable() else escaped(c) for c in quote_string(index.name))
    owners, keys = "|".join(map(shown, index.owners)), ", ".join(map(shown, index.properties))
    return (
        f"CALL db.index.{kind}.query{what}({name}, {arguments}) YIELD {column}, score // searches {keys} of :{owners}"
    )


def _data_remark(profile: PropertyProfile, kind: str) -> str:
    """Stored strings are quoted and cut short, since anyone may have written them."""
    parts, texts = [], [value for value in profile.values if isinstance(value, str)]
    if profile.format:
        parts.append(
            f"holds a {profile.format} as text, like {shown_value(texts[0])}"
            if texts
            else f"holds a {profile.format} as text"
        )
    elif texts and profile.has_all_values and len(texts) <= _MOST_LISTED:
        parts.append(f"is one of {', '.join(map(shown_value, texts))}")
    elif texts and (profile.is_category or not profile.has_all_values):
        parts.append(f"is like {', '.join(map(shown_value, texts[:3]))}")
    elif profile.minimum is not None and profile.maximum is not None:
        # A bare string would teach a model to compare a date with one.
        form = (
            f"{kind.removeprefix('ZONED').replace(' ', '').lower()}({{}})"
            if kind.endswith(("DATE", "TIME")) and "|" not in kind
            else "{}"
        )
        least, most = (form.format(shown_value(bound)) for bound in (profile.minimum, profile.maximum))
        parts.append(f"runs {'at least ' * profile.sampled}from {least} to {most}")
    if profile.missing:
        parts.append(f"is missing on {max(profile.missing, 0.01):.0%}")
    return " and ".join(parts)


def _brief(text: str) -> str:
    """On one line, so that a description cannot pose as another entry."""
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_DESCRIPTION else text[: _LONGEST_DESCRIPTION - 1] + "…"
