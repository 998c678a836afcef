"""The schema text that LangChain, neo4j-graphrag and LlamaIndex put in prompts, plain or enhanced."""

from __future__ import annotations

import re
from typing import Any

from cypherguard.schema.errors import unexpected
from cypherguard.schema.forms.collecting import Collector

_HEADING = re.compile(r"(Node properties|Relationship properties|The relationships)(?: are the following)?:")
# Older versions put a whole section on one line, with commas between its entries.
_PATTERN = re.compile(r"\(:(.+?)\)-\[:(.+?)\]->\(:(.+?)\)(?:,\s*(?=\(:)|$)")
_OWNER = re.compile(r"(.+?) \{(.*?)\}(?:,\s*|$)")
_PROPERTY = re.compile(r"(.+?): ([\w <>|]+)(?:, |$)")
_ENHANCED_OWNER = re.compile(r"- \*\*(.+)\*\*")
_ENHANCED_PROPERTY = re.compile(r"- `(.+?)`?: (\w+)")
_LINE_END = re.compile(r"\r\n?|\n")


def fits(text: str) -> bool:
    return any(_HEADING.fullmatch(line.strip()) for line in _LINE_END.split(text))


def sections(text: str) -> dict[str, Any]:
    found, section, owner, seen = Collector(), None, None, set()

    def add(name: str, properties: list[tuple[str, str]]) -> None:
        if section == "Node properties":
            found.node([name], properties)
        else:
            found.relationship(name, properties)

    for number, line in enumerate(map(str.strip, _LINE_END.split(text)), 1):
        if heading := _HEADING.fullmatch(line):
            section, owner = heading[1], None
            seen.add(section)
        elif not line or section is None:  # the prompt's own words come before the schema
            continue
        elif section == "The relationships":
            for start, name, end in _entries(_PATTERN, line, number, "(:Start)-[:TYPE]->(:End)"):
                found.pattern([start], name, [end])
        elif match := _ENHANCED_OWNER.fullmatch(line):
            add(owner := match[1], [])
        elif owner and (match := _ENHANCED_PROPERTY.match(line)):
            add(owner, [(match[1], match[2])])
        else:
            for name, listed in _entries(_OWNER, line, number, "Name {property: TYPE}"):
                add(name, _entries(_PROPERTY, listed, number, "property: TYPE"))
    keywords = {
        "Node properties": "node_properties",
        "Relationship properties": "relationship_properties",
        "The relationships": "patterns",
    }
    return found.sections() | {keywords[title]: None for title in keywords.keys() - seen} | {"omits_labels": True}


def _entries(entry: re.Pattern[str], text: str, line: int, expected: str) -> list[Any]:
    entries, at = [], 0
    while at < len(text):
        if not (match := entry.match(text, at)):
            raise unexpected(f"line {line}", expected, text[at:])
        entries.append(match.groups())
        at = match.end()
    return entries
