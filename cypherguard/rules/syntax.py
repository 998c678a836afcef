from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from cypherguard.rules.base import Rule


class SyntaxRule(Rule):
    """The text is one Cypher statement, read as the server reads it.

    Unicode escapes are decoded first, also in comments. Without `Policy.cypher_version` or a `CYPHER 5` or `CYPHER 25`
    prefix, the text must be valid in one version, and safe in each version that can parse it.

    A statement can have 2,000,000 characters and 500 levels of nesting. The other rules run only on a text that parses.
    """

    name = "syntax"
    codes: ClassVar[Mapping[str, str]] = {
        "invalid-syntax": "A token cannot stand where it does.",
        "unexpected-end": "The statement stops in mid-clause.",
        "empty-query": "There are only spaces and comments.",
        "multiple-statements": "A second statement follows the first.",
        "not-cypher": "The text starts with prose or a model's reasoning.",
        "markdown-fence": "The query is still in its Markdown fence.",
        "sql-habit": "SQL was written where Cypher has its own way.",
        "removed-syntax": "Only older releases took this. The fix, where there is one, is safe.",
        "wrong-version": "The syntax belongs to the other Cypher version.",
        "unclosed-bracket": "A bracket has no partner.",
        "unclosed-string": "A string has no closing quote.",
        "unclosed-name": "A name has no closing backtick.",
        "unclosed-comment": "A block comment has no end.",
        "bad-character": "The character has no meaning in Cypher.",
        "bad-escape": "A Unicode escape is malformed, or starts the statement.",
        "bad-number": "A number is malformed or too large.",
        "ambiguous-text": "One version reads a keyword where the other reads part of a name.",
        "too-long": "The statement is over the limit on length.",
        "too-deep": "The statement is over the limit on nesting.",
        "too-complex": "Checking it would take more than linear time.",
        "internal-error": "The check itself failed, so the query is refused.",
    }
