"""`cypherguard ask`"""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from cypherguard.agents import AnthropicClient, ModelClient, ModelError, OpenAIClient, TextToCypher
from cypherguard.cli.model_facing import add_database_options, database_options
from cypherguard.cli.querying import for_tenant
from cypherguard.cli.table import table
from cypherguard.database import Neo4jDatabase
from cypherguard.errors import UsageError
from cypherguard.lint.files import STDIN, read_file
from cypherguard.lint.reporters.text import counted
from cypherguard.lint.script import skip_blank, split_script
from cypherguard.lint.terminal import printable
from cypherguard.syntax import CypherSyntaxError, Source, parse


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("question", metavar="QUESTION", help="the question, or - for standard input")
    add("--model", default=os.environ.get("CYPHERGUARD_MODEL"), help="the model's name; default: $CYPHERGUARD_MODEL")
    add("--provider", choices=["openai", "anthropic"], default="openai", help="whose API to speak; default: openai")
    add("--base-url", metavar="URL", help="a compatible server, such as llama.cpp's http://127.0.0.1:8080/v1")
    add("--max-tokens", type=int, default=4096, metavar="N", help="the limit of one reply; default: 4096")
    add("--temperature", type=float, metavar="T", help="default: 0, where the model takes one")
    add("--fix", action="store_true", help="try the gate's own fixes before asking the model for a repair")
    add("--templates", metavar="FILE", type=Path, help="run only the queries of this script")
    add("--format", choices=["table", "json"], default="table", help="default: table")
    add_database_options(parser)


def run(args: argparse.Namespace) -> int:
    question = read_file(STDIN).text if args.question == STDIN else args.question
    templates = args.templates and _templates(args.templates)
    try:
        with Neo4jDatabase.from_env(**database_options(args)) as db, _client(args) as client:
            asker = TextToCypher(for_tenant(db, args), client, fix=args.fix, templates=templates)
            result = asker.answer(question)
    except ModelError as error:
        raise UsageError(f"the model cannot be used: {error}") from error
    if args.format == "json":
        print(json.dumps(result, indent=2))
    else:
        _show(result)
    return 0 if "rows" in result else 1


def _client(args: argparse.Namespace) -> ModelClient:
    if not args.model:
        raise UsageError("name a model with --model or CYPHERGUARD_MODEL")
    if args.max_tokens < 1:
        raise UsageError("--max-tokens must be positive")
    variable = args.provider.upper()
    # The SDKs insist on a key, and a local server wants none.
    local = args.base_url or os.environ.get(f"{variable}_BASE_URL")
    key = os.environ.get(f"{variable}_API_KEY") or ("none" if local else None)
    kind = OpenAIClient if args.provider == "openai" else AnthropicClient
    options = {} if args.temperature is None else {"temperature": args.temperature}
    return kind(key, model=args.model, base_url=args.base_url, max_tokens=args.max_tokens, request_options=options)


def _templates(path: Path) -> list[str]:
    """Each statement with the comments above it, which tell the model what it is for."""
    try:
        text = read_file(str(path)).text
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    templates, done = [], 0
    for statement in split_script(text):
        try:
            parse(statement.text)
        except CypherSyntaxError as error:
            line = Source(text).span(statement.start, statement.end).line
            raise UsageError(f"{path}: in the query that starts at line {line}: {error}") from None
        above = text[done : statement.start]
        # What is left of the line before belongs to the statement before.
        lines = above.splitlines()[1:] if done else above.splitlines()
        comments = "\n".join(lines).strip()
        only_comments = skip_blank(comments, 0) == len(comments) and not comments.startswith(";")
        templates.append(f"{comments}\n{statement.text}" if comments and only_comments else statement.text)
        done = statement.end
    if not templates:
        raise UsageError(f"{path} holds no query")
    return templates


def _show(result: dict[str, Any]) -> None:
    if result.get("cypher"):
        print(_lines(result["cypher"]), end="\n\n")
    if result.get("parameters"):
        print(printable(f"with {json.dumps(result['parameters'], ensure_ascii=False)}"), end="\n\n")
    if rows := result.get("rows"):
        sys.stdout.write(table(list(rows[0]), rows))
    sys.stdout.flush()
    notes = [f"Fixed: {fix}" for fix in result.get("fixes", ())]
    notes += [f"Warning: {each['message']} {each['hint'] or ''}".rstrip() for each in result.get("warnings", ())]
    if rows is None:
        notes.append(f"No answer. {result.get('reason') or result['error']}")
    else:
        notes.append(
            f"{counted(len(rows), 'row')}{'; the result was cut, and there are more' * result.get('truncated', False)}."
        )
    print(_lines("\n".join(notes)), file=sys.stderr)


def _lines(text: str) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))
