"""The part of a schema that fits a prompt, or one page of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

from cypherguard.errors import UsageError
from cypherguard.schema.content import SchemaContent
from cypherguard.schema.outline import INDEXES, NODES, PATTERNS, RELATIONSHIPS, Item, Outline, outline_of
from cypherguard.schema.relevance import Embedder, KnownValues, ranked
from cypherguard.schema.rendering import shown
from cypherguard.schema.words import terms

DEFAULT_MAX_CHARS = 30_000
LEAST_MAX_CHARS = 500
_ROOM_FOR_TITLES_AND_NOTE = 280
_MOST_SKIPPED = 20
_COUNTED = {NODES: "labels", RELATIONSHIPS: "relationship types", PATTERNS: "patterns", INDEXES: "indexes"}

Schema = TypeVar("Schema", bound=SchemaContent)


class Page(NamedTuple):
    """Some lines of an outline. `names` lists labels and types without their details, and `more` pages follow."""

    outline: Outline
    lines: dict[Item, str]
    names: str = ""
    more: bool = False

    def note(self) -> str:
        """What was left out, if anything was."""
        missing = Counter(self.outline.counts)
        missing.subtract(item.section for item in self.lines)
        parts = [f"{missing[at]} of {self.outline.counts[at]} {what}" for at, what in _COUNTED.items() if missing[at]]
        return f"This is a part of the schema. Left out: {', '.join(parts)}." if parts else ""

    def text(self) -> str:
        return "\n".join(filter(None, [self.outline.text(self.lines), self.names, self.note()]))

    def part_of(self, schema: Schema) -> Schema:
        """The labels, types and patterns of this page as a schema."""
        labels, types, patterns = ({i.key for i in self.lines if i.section == at} for at in range(PATTERNS + 1))
        fewer = schema.replace(patterns=schema.patterns and patterns)
        return fewer.without(labels=schema.labels - labels, relationship_types=schema.relationship_types - types)


def checked_size(max_chars: int) -> int:
    if type(max_chars) is not int or max_chars < LEAST_MAX_CHARS:
        raise UsageError(f"the size of a schema's text must be at least {LEAST_MAX_CHARS}, not {max_chars!r}")
    return max_chars


def prompt(
    schema: SchemaContent,
    question: str | None,
    max_chars: int | None,
    embedder: Embedder | None,
    known_values: KnownValues | None,
) -> str:
    max_chars = checked_size(DEFAULT_MAX_CHARS if max_chars is None else max_chars)
    if not isinstance(question, str | None):
        raise TypeError(f"question must be a string, not {type(question).__name__}")
    outline = outline_of(schema)
    if len(outline.whole) <= max_chars:
        return outline.whole
    if schema.profile and len(bare := outline_of(schema.with_profile(None)).whole) <= max_chars:
        return bare  # every name matters more than any value
    wanted = ranked(outline, question, embedder, known_values) if question else ()
    if question and (page := next(_pages(outline, wanted, max_chars, question, skips=_MOST_SKIPPED), None)):
        return page.text()
    return next(pages(schema, max_chars)).text()


def pages(schema: SchemaContent, max_chars: int, search: str = "", names: Collection[str] = ()) -> Iterator[Page]:
    """All about the labels and types in `names`, then what matches `search`. With neither, the whole schema."""
    outline = outline_of(schema)
    if not (search or names):
        # The names come first, since they are what a reader can ask by.
        owners = sorted(outline.links, key=lambda owner: (owner.section, -len(outline.links[owner])))
        listed = _names(outline, max_chars * 2 // 3 - _ROOM_FOR_TITLES_AND_NOTE)
        return _pages(outline, _with_links(outline, owners), max_chars, names=listed)
    asked = [owner for name in names for at in (NODES, RELATIONSHIPS) if (owner := Item(at, name)) in outline.links]
    found = chain(asked, _with_links(outline, asked), ranked(outline, search) if search else ())
    return _pages(outline, found, max_chars, search)


def _with_links(outline: Outline, owners: list[Item]) -> Iterator[Item]:
    for owner in owners:
        yield owner
        yield from sorted(outline.links[owner], key=lambda link: link.section != INDEXES)


def _pages(
    outline: Outline, items: Iterable[Item], max_chars: int, question: str = "", names: str = "", skips: int = 0
) -> Iterator[Page]:
    """Each page has the lines of the labels and types that its patterns name. To fill one, `skips` may be dropped."""
    whole_room = max_chars - _ROOM_FOR_TITLES_AND_NOTE
    lines: dict[Item, str] = {}
    done: set[Item] = set()
    room = whole_room - len(names)
    bases = [Item(NODES, label) for label in outline.bases]
    for item in items:
        if item in done:
            continue
        members = outline.members.get(item, ()) if item.section <= PATTERNS else outline.members[item][:1]
        needed = [item, *members, *(base for base in bases if len(outline.lines[base]) * len(bases) < whole_room / 8)]
        group = {each: _line(outline, each, whole_room // 4, question) for each in needed}
        size = sum(len(line) + 1 for each, line in group.items() if each not in lines)
        if size > room and skips:
            skips -= 1
            continue
        if size > room and (lines or names):
            yield Page(outline, lines, names, more=True)
            lines, names, room = {}, "", whole_room
            size = sum(len(line) + 1 for line in group.values())
        if size <= room:  # or else its names alone are longer than a page
            lines |= group
            room -= size
            done.update(group)
    if lines or names or not question:
        yield Page(outline, lines, names)


def _line(outline: Outline, item: Item, most: int, question: str) -> str:
    """A label with very many properties keeps those that the question names, and then as many as fit."""
    line = outline.lines[item]
    if len(line) <= most or item not in outline.links:
        return line
    asked = set(terms(question))
    keys = sorted(
        outline.properties(item), key=lambda key: -len(asked.intersection(terms(key))) / (len(terms(key)) or 1)
    )
    while len(line) > most and keys:
        keys = keys[: min(len(keys) - 1, len(keys) * most // len(line))]
        line = outline.owner_line(item, set(keys))
    return line


def _names(outline: Outline, room: int) -> str:
    lines = []
    for section, share in ((NODES, 0.6), (RELATIONSHIPS, 1)):
        names, size = [shown(owner.key) for owner in outline.links if owner.section == section], 50
        kept = [name for name in names if (size := size + len(name) + 2) <= room * share]
        if kept:
            title = "All" if len(kept) == len(names) else f"The first {len(kept)}"
            lines.append(f"{title} {_COUNTED[section]}: {', '.join(kept)}")
            room -= len(lines[-1])
    return "\n".join(lines)
