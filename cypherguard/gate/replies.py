"""The query inside a language model's reply."""

from __future__ import annotations

import re

from cypherguard.syntax import CypherSyntaxError, parse

_TAG = re.compile(
    r"\s*cypher(?:\s+query)?(?::|[ \t]*\r?\n(?!\s*\d)|\s+(?=(?:optional|match|with|unwind|call|return)\b))",
    re.IGNORECASE,
)
_ELEMENT = re.compile(r"<cypher>((?:(?!<cypher>).)*?)</cypher>", re.IGNORECASE | re.DOTALL)
_FENCE_IN_LINE = re.compile(r"```(.*?)(?:```|\Z)", re.DOTALL)
_LANGUAGES = ("cypher", "cql", "neo4j")


def extract_cypher(reply: str) -> str:
    """Drop `<think>` blocks, fences, a `cypher` tag and the prose around them. Validate the result.

    A reply that is a statement as it stands is left whole. Of several fences, the last that is marked as Cypher wins,
    since models correct themselves; without one, the last that parses.
    """
    text = reply.strip()
    if _parses(text) and not _TAG.match(text):
        return text
    if "</think>" in text:
        text = text.rpartition("</think>")[2].strip()
    elif text.startswith("<think>"):  # cut off while thinking
        return ""
    if elements := _ELEMENT.findall(text):
        text = elements[-1].strip()
    if "```" in text and not _parses(text):
        text = _fenced(text)
    elif text[:1] == text[-1:] == "`" and _parses(text[1:-1]):
        text = text[1:-1]
    tag = _TAG.match(text)
    return text[tag.end() if tag else 0 :].strip()


def _fenced(text: str) -> str:
    from markdown_it import MarkdownIt

    fences = [
        token for token in MarkdownIt("commonmark").parse(text) if token.type == "fence" and token.content.strip()
    ]
    marked = [fence.content for fence in fences if fence.info.strip().lower() in _LANGUAGES]
    # Models also open or close a fence in mid-line, which Markdown does not read as one.
    inline = [found for found in _FENCE_IN_LINE.findall(text) if found.strip()]
    candidates = (
        marked[-1:] + inline[::-1]
        if marked and "```" in marked[-1]
        else marked[-1:] or [*(fence.content for fence in fences[::-1]), *inline[::-1]]
    )
    return next((candidate for candidate in candidates if _parses(candidate)), candidates[0] if candidates else text)


def _parses(text: str) -> bool:
    try:
        parse(text)
    except CypherSyntaxError:
        return False
    return True
