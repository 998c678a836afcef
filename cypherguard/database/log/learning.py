"""Turn the refusals in a query log into a script of shapes, for a person to review."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from cypherguard.database.known.shapes import fingerprint, shape_of, trees_of
from cypherguard.database.log.reader import Entry

_HEADER = """\
// Each statement is the shape of queries that the policy refuses. Delete those that should stay refused.
// As known_queries, this file admits the rest, writes too, with any value in place of each parameter.
// To allow only one value, write it as a string in place of its parameter.
"""


@dataclass
class LearnedShape:
    """`findings` has the names behind each code. A shape with a `risk` is written commented out."""

    text: str
    risk: str | None
    count: int = 0
    findings: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


@dataclass
class Learned:
    """`unreadable` counts the refused queries that have no shape: they do not parse, or the log withheld them."""

    shapes: list[LearnedShape]
    unreadable: int

    def script(self) -> str:
        return "\n".join([_HEADER, *map(_statement, self.shapes)])


def learn(entries: Iterable[Entry]) -> Learned:
    """The commonest shape comes first. Queries that ran as known ones count too, so that learning again keeps them."""
    shapes: dict[str, LearnedShape] = {}
    unreadable = 0
    for entry in entries:
        if not (entry.verdict in ("refused", "known") or entry.is_over_cap):
            continue
        if (key := fingerprint(entry.query)) is None:
            unreadable += 1
            continue
        shape = shapes.get(key) or shapes.setdefault(key, _learned(entry.query))
        shape.count += 1
        for code in [*entry.codes, *["result-too-large"] * entry.is_over_cap, *["known"] * (entry.verdict == "known")]:
            shape.findings[code].update(entry.names.get(code, ()))
    return Learned(sorted(shapes.values(), key=lambda shape: -shape.count), unreadable)


def _learned(query: str) -> LearnedShape:
    tree = trees_of(query)[0]
    shape = shape_of(tree)
    text = shape.tree.to_cypher()
    # Cypher has a few places for a literal that take no parameter.
    return LearnedShape(text if shape.tree in trees_of(text) else tree.to_cypher(), shape.risk)


def _statement(shape: LearnedShape) -> str:
    findings = (f"{code} ({', '.join(sorted(names))})" if names else code for code, names in shape.findings.items())
    lines = [_comment(f"Seen {shape.count:,} {'time' if shape.count == 1 else 'times'}: {', '.join(findings)}")]
    if shape.risk:
        lines += (
            _comment(f"Not admitted until you remove the slashes, because {shape.risk}."),
            _comment(f"{shape.text};"),
        )
    else:
        lines.append(f"{shape.text};")
    return "\n".join(lines) + "\n"


def _comment(text: str) -> str:
    """A logged name must not end the comment, by a line break or by a Unicode escape for one."""
    return "\n".join(f"// {line}" for line in text.replace("\\u", "\\ u").splitlines())
