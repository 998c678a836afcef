"""How much of a repository's Cypher `check` sees, and whether the server agrees with each error.

    python -m tests.benchmarks.found_queries [--uri URI] [--show] REPOSITORY...

It starts a server unless it is given one, and runs nothing but EXPLAIN. The strings are counted here, by other means
than `check` uses: each literal, interpolated string or sum of strings in the source code that opens with a keyword.

    whole query   It has no holes. If `check` passes it over, it counts only if the server plans it.
    template      It has holes, and a pattern or a call. Its last clause can end a query.
"""

import argparse
import ast
import contextlib
import json
import re
import subprocess
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import tree_sitter
import tree_sitter_java
import tree_sitter_typescript
from neo4j.exceptions import Neo4jError

from tests.benchmarks.check_files import CHECK
from tests.servers.neo4j import Connection, Server

HOLE = "\0"
KEYWORD = r"OPTIONAL|MATCH|MERGE|CREATE|UNWIND|WITH|CALL|RETURN|LOAD|SHOW|DROP|USE|CYPHER"
OPENS = re.compile(rf"(?:\s|//.*\n)*(?:{KEYWORD})[\s(]", re.IGNORECASE)
CLAUSE = re.compile(r"(?<!STARTS )(?<!ENDS )\b(MATCH|UNWIND|WITH|RETURN|CREATE|MERGE|SET|REMOVE|DELETE|CALL)\b")
PATTERN_OR_CALL = re.compile(r"\b(?:MATCH|MERGE|CREATE|FOR)\s*(?:\w+\s*=\s*\w*)?\(|\bCALL\s")
PLACEHOLDER = re.compile(r"(?<![)\]>-])\{\w+\}|%[sd]|[:?]?#\{.*?\}|\$\{.*?\}")
NOT_INSTALLED = re.compile(r"no procedure with the name|Unknown function '\w+\.|not supported in community", re.I)
GRAMMARS = {
    ".java": tree_sitter_java.language,
    ".ts": tree_sitter_typescript.language_typescript,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".tsx"), tree_sitter_typescript.language_tsx),
}


def python_strings(source):
    """The first line, the last line and the text of each string that is not part of a larger one."""

    def text(node):
        match node:
            case ast.Constant(str(value)):
                return value
            case ast.JoinedStr(parts):
                return "".join(map(text, parts))
            case ast.BinOp(left, ast.Add(), right):
                return text(left) + text(right)
        return HOLE

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pending = [ast.parse(source)]
    while pending:
        node = pending.pop()
        if (value := text(node)).strip(HOLE):
            yield node.lineno, node.end_lineno, value
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            pending += ast.iter_child_nodes(node)


def tree_strings(source, grammar):
    def text(node):
        if node.type.endswith("string_fragment"):
            return node.text.decode(errors="replace")
        if node.type == "escape_sequence":
            return {"n": "\n", "r": "\r", "t": "\t", "\n": ""}.get(escaped := node.text[1:].decode(), escaped)
        is_sum = node.type == "binary_expression" and node.child_by_field_name("operator").type == "+"
        if is_sum or node.type in ("string", "template_string", "string_literal"):
            return "".join(text(child) for child in node.named_children if not child.is_extra)
        return HOLE

    pending = [tree_sitter.Parser(tree_sitter.Language(grammar())).parse(source).root_node]
    while pending:
        node = pending.pop()
        if (value := text(node)).strip(HOLE):
            yield node.start_point[0] + 1, node.end_point[0] + 1, value
        else:
            pending += node.named_children


def strings(root):
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True, text=True, check=True)
    for name in listed.stdout.split("\0"):
        file = root / name
        if file.suffix in (".py", *GRAMMARS) and file.is_file():
            source = file.read_bytes()
            with contextlib.suppress(SyntaxError, RecursionError):
                found = python_strings(source) if file.suffix == ".py" else tree_strings(source, GRAMMARS[file.suffix])
                yield from ((name, *each) for each in found if OPENS.match(each[2].lstrip(HOLE)))


def rejection(server, query):
    """What the server has against a query. None if either version of Cypher takes it."""
    for version in (25, 5):
        try:
            server.run(f"CYPHER {version} EXPLAIN {query}")
        except Neo4jError as error:
            message = error.message.partition("\n")[0]
        else:
            return None
    return message


def command(root, *words):
    return json.loads(subprocess.run([CHECK[0], *words, "--format", "json"], cwd=root, capture_output=True).stdout)


def count_strings(server, root, queries, show):
    counts = Counter()
    for path, first, last, text in strings(root):
        if HOLE in text or PLACEHOLDER.search(text):
            kind, clauses = "templates", CLAUSE.findall(text)
            if not PATTERN_OR_CALL.search(text) or not clauses or clauses[-1] in ("MATCH", "UNWIND", "WITH"):
                continue
        else:
            kind = "whole queries"
        # A constant may be checked as a part of a query that starts elsewhere.
        is_checked = any(first <= each["line"] <= last or text.strip() in each["text"] for each in queries[path])
        if not is_checked and kind == "whole queries":
            why = rejection(server, text)
            if why and not NOT_INSTALLED.search(why):
                continue
        counts[kind, is_checked] += 1
        if show and not is_checked:
            print(f"  not checked: {path}:{first}: {' '.join(text.replace(HOLE, '{…}').split())[:150]}")
    for kind in ("whole queries", "templates"):
        print(f"  {kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]}")


def count_errors(server, root, queries, show):
    errors = [each for each in command(root, "check", "--preset", "application") if each["severity"] == "error"]
    confirmed = 0
    for error in errors:
        listed = queries[error["path"]]
        start = max((each["line"] for each in listed if each["line"] <= error["line"]), default=0)
        # One string can give several queries, as when a branch replaces a part of it.
        why = next(filter(None, (rejection(server, each["text"]) for each in listed if each["line"] == start)), None)
        confirmed += bool(why)
        if show or not why:
            print(f"  {error['path']}:{error['line']}: {error['message']}\n    server: {why or 'ACCEPTED'}")
    print(f"  errors that the server confirms: {confirmed} of {len(errors)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--uri")
    parser.add_argument("--show", action="store_true", help="list what was not checked, and each error")
    args = parser.parse_args()
    with contextlib.closing(Connection(args.uri) if args.uri else Server().start()) as server:
        for root in args.repositories:
            listed, queries = command(root, "queries"), defaultdict(list)
            for each in listed:
                if each["status"] != "skipped":
                    queries[each["path"]].append(each)
            print(root.name, dict(Counter(each["status"] for each in listed)))
            count_strings(server, root, queries, args.show)
            count_errors(server, root, queries, args.show)


if __name__ == "__main__":
    main()
