"""The kinds of file that hold Cypher. Each has a module with `snippets()`, imported when such a file is met."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

from cypherguard.lint.files import SCRIPT_SUFFIXES
from cypherguard.lint.formats import scripts
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import ReadComment, Snippet, UnreadableSource


class Format(NamedTuple):
    """`hook` is the pre-commit hook for these files."""

    module: str
    hook: str
    suffixes: tuple[str, ...]


FORMATS = (
    Format("formats.scripts", "cypherguard", SCRIPT_SUFFIXES),
    Format("code.python", "cypherguard-python", (".py",)),
    Format("formats.notebook", "cypherguard-notebook", (".ipynb",)),
    Format("formats.markdown", "cypherguard-markdown", (".md", ".markdown", ".mdx")),
    Format("formats.asciidoc", "cypherguard-asciidoc", (".adoc", ".asciidoc")),
    Format("code.javascript", "cypherguard-javascript", (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")),
    Format("code.java", "cypherguard-java", (".java",)),
)
SUFFIXES = tuple(suffix for each in FORMATS for suffix in each.suffixes)
# How neo4j-migrations and its ports name a migration.
_MIGRATION_NAME = re.compile(r"[VR]\d[\d_.]*__")


def format_of(path: str) -> Format | None:
    return next((each for each in FORMATS if path.lower().endswith(each.suffixes)), None)


def read_snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> Iterable[Snippet]:
    """The Cypher in a file. Raises `UnreadableSource` if it cannot be found."""
    kind = format_of(path)
    if kind is None and os.path.splitext(path)[1] and not scripts.looks_like_script(text):
        raise UnreadableSource(f"this kind of file cannot be checked; the kinds are {' '.join(SUFFIXES)}")
    reader = import_module(f"cypherguard.lint.{(kind or FORMATS[0]).module}")
    snippets: Iterable[Snippet] = reader.snippets(path, text, settings, read_comment)
    if _MIGRATION_NAME.match(os.path.basename(path)):
        return [replace(snippet, is_migration=True) for snippet in snippets]
    return snippets
