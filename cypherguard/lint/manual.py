"""The manual of rules and codes, made from the rule classes."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Protocol

from cypherguard.diagnostics.codes import CODES
from cypherguard.errors import UsageError
from cypherguard.policy.config import did_you_mean
from cypherguard.rules import RULES


class Page(Protocol):
    """A rule class, as far as the manual reads it. Its docstring is the page's text."""

    @property
    def name(self) -> str: ...

    @property
    def codes(self) -> Mapping[str, str]: ...


class FileRule:
    """Reports on how a file holds its queries. Only `cypherguard check` runs it, and it warns by default.

    A program that writes an argument or another outside value into a query's text lets whoever supplies it write
    Cypher. Constants, numbers and the result of a function that escapes or quotes do not count. Pass values as
    parameters. From Neo4j 5.26 a label or type can be a parameter too: `MATCH (n:$($label))`.
    """

    name = "file"
    codes = CODES[name]


def pages(own: Iterable[Page] = ()) -> Iterator[Page]:
    """Every rule, with the user's `own`. The plan rule comes last and lazily, since it imports the database package."""
    yield from RULES
    yield FileRule
    yield from {page.name: page for page in own}.values()
    from cypherguard.database.plan.manual import PlanRule

    yield PlanRule


def find_page(word: str, own: Collection[Page] = ()) -> Page:
    """The rule that has this name or code."""
    for page in pages(own):
        if word == page.name or word in page.codes:
            return page
    words = [name for page in pages(own) for name in (page.name, *page.codes)]
    advice = "`cypherguard rule` lists them." + " A rule of your own must list its codes in `codes`." * bool(own)
    raise UsageError(f"{word!r} is not a rule or a code.{did_you_mean(word, words)} {advice}")


def text_of(page: Page) -> str:
    return inspect.cleandoc(page.__doc__ or "")


def as_markdown() -> str:
    """All of docs/rules.md."""
    parts = [
        "# Rules",
        "Each finding has a rule and a finer code. `cypherguard rule CODE` prints the same text in a terminal.",
        "<!-- Made from the rule classes: cypherguard rule --markdown > docs/rules.md -->",
    ]
    for page in pages():
        rows = (f"| `{code}` | {meaning.replace('|', '&#124;')} |" for code, meaning in page.codes.items())
        parts += f"## {page.name}", text_of(page), "\n".join(["| code | meaning |", "|---|---|", *rows])
    return "\n\n".join(parts) + "\n"
