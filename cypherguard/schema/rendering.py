"""A schema as Markdown and as Mermaid, and names as a query spells them."""

from __future__ import annotations

from collections.abc import Mapping

from cypherguard.schema.content import Properties, SchemaContent
from cypherguard.syntax import quote_name, quote_string


def shown(name: str) -> str:
    """A name as a query spells it, on one line: a line break in a name must not start a line of a prompt."""
    if name.isprintable():
        return quote_name(name)
    # Once escapes are added, a backslash of the name's own could pair with one of theirs.
    pieces = (c if c.isprintable() and c != "\\" else escaped(c) for c in name)
    return "`" + "".join(pieces).replace("`", "``") + "`"


def shown_value(value: object, width: int = 60) -> str:
    """A stored value as a literal, on one line and cut to `width`: it is untrusted text."""
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else str(value)[:width]
    literal = "".join(c if c.isprintable() else escaped(c) for c in quote_string(value[:width]))
    return literal + "…" * (len(value) > width)


def escaped(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex().upper()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def shown_pattern(pattern: tuple[str, str, str]) -> str:
    return "(:{})-[:{}]->(:{})".format(*map(shown, pattern))


def _owned(section: Properties | None, owner: str) -> Mapping[str, str]:
    return section[owner] if section else {}


def _map(properties: Mapping[str, str]) -> str:
    return " {" + ", ".join(f"{shown(key)}: {kind}" for key, kind in properties.items()) + "}" if properties else ""


def _label_sets(schema: SchemaContent) -> list[str]:
    return sorted("(:" + ":".join(map(shown, sorted(names))) + ")" for names in schema.label_sets or ())


def _cell(text: str) -> str:
    return "".join("\\" + c if c in "\\`*_[]<>|&~$!" else c for c in text)


def markdown(schema: SchemaContent) -> str:
    def properties(section: Properties | None, owner: str) -> str:
        return "unknown" if section is None else _cell(_map(section[owner])[2:-1])

    ends: dict[str, list[str]] = {}
    for start, name, end in sorted(schema.patterns or ()):
        ends.setdefault(name, []).append(f"{shown(start)} → {shown(end)}")

    def patterns(name: str) -> str:
        return "unknown" if schema.patterns is None else _cell(", ".join(ends.get(name, ())))

    lines = ["## Nodes", "", "| Label | Properties |", "|---|---|"]
    lines += [f"| {_cell(shown(n))} | {properties(schema.node_properties, n)} |" for n in sorted(schema.labels)]
    if sets := _label_sets(schema):
        lines += ["", "Labels that occur together: " + _cell(", ".join(sets))]
    if schema.relationship_types:
        lines += ["", "## Relationships", "", "| Type | From → to | Properties |", "|---|---|---|"]
        lines += [
            f"| {_cell(shown(name))} | {patterns(name)} | {properties(schema.relationship_properties, name)} |"
            for name in sorted(schema.relationship_types)
        ]
    return "\n".join(lines) + "\n"


def _entities(text: str) -> str:
    # Mermaid's own entity codes, which are the only escape that its quoted strings have.
    return "".join(c if c.isalnum() or c in " _" else f"#{ord(c)};" for c in text)


def mermaid(schema: SchemaContent) -> str:
    ids = {label: f"n{index}" for index, label in enumerate(sorted(schema.labels))}
    lines = ["flowchart LR"]
    for label, node in ids.items():
        owned = _owned(schema.node_properties, label)
        rows = [f"<b>{_entities(label)}</b>", *(f"{_entities(key)}: {_entities(owned[key])}" for key in owned)]
        lines.append(f'  {node}["{"<br/>".join(rows)}"]')
    lines += [f'  {ids[a]} -->|"{_entities(kind)}"| {ids[b]}' for a, kind, b in sorted(schema.patterns or ())]
    return "\n".join(lines) + "\n"
