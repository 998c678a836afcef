"""Speed and accuracy beside other Cypher checkers, in one run and on the same queries: tox -e peers

Needs the reference corpus, and Java and Maven for the server. `--chart FILE` also draws the times.
"""

import argparse
import contextlib
import json
import logging
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cypherguard
from tests.cases import rows
from tests.outside import SHARED
from tests.servers.neo4j import LATEST, Server

WARM_UP, TIMED, ROUNDS = 300, 600, 12
ACCURACY_SAMPLE = 1_000
# A guard of the kind that is usual in text-to-Cypher projects.
WRITE_WORDS = re.compile(r"\b(CREATE|MERGE|DELETE|SET|REMOVE|DROP|FOREACH|LOAD\s+CSV)\b", re.IGNORECASE)


class Checker(NamedTuple):
    """`check` is its whole job on a row. `parses` and `passes` take text, and are None where it has no such verdict."""

    name: str
    check: Callable
    parses: Callable | None = None
    passes: Callable | None = None


def succeeds(function):
    def attempt(query):
        try:
            return function(query) is not False
        except Exception:
            return False

    return attempt


def ours(files):
    schemas = {name: cypherguard.GraphSchema.from_dict(data) for name, data in files.items()}

    def passes(query):
        return not any(
            error.rule in ("syntax", "read-only", "procedure") for error in cypherguard.validate(query).errors
        )

    return Checker(
        "cypherguard",
        lambda row: cypherguard.validate(row["query"], schemas[row["schema"]]),
        succeeds(cypherguard.parse),
        passes,
    )


def regex_guard():
    return Checker(
        "regex guard", lambda row: WRITE_WORDS.search(row["query"]), None, lambda query: not WRITE_WORDS.search(query)
    )


def neo4j_guard():
    from neo4j_guard import _checker, _rules  # its public call also asks a server

    reading = _rules.Rules.build("read", (), ())

    def parses(query):
        parser = _checker.P(_checker.CommonTokenStream(_checker.Cypher25Lexer(_checker.InputStream(query))))
        parser.removeErrorListeners()
        parser.statements()
        return not parser.getNumberOfSyntaxErrors()

    passes = succeeds(lambda query: _checker.check_query(query, reading))
    return Checker("neo4j-guard", lambda row: passes(row["query"]), succeeds(parses), passes)


def parser_only(name, parse):
    parses = succeeds(parse)
    return Checker(name, lambda row: parses(row["query"]), parses)


def python_parsers():
    import cypherast
    from antlr4 import CommonTokenStream, InputStream
    from antlr4_cypher import CypherLexer, CypherParser
    from graphglot.dialect import Dialect

    def antlr4_cypher(query):
        lexer = CypherLexer(InputStream(query))
        parser = CypherParser(CommonTokenStream(lexer))
        lexer.removeErrorListeners()
        parser.removeErrorListeners()
        parser.script()
        return not parser.getNumberOfSyntaxErrors()

    return [
        parser_only("antlr4-cypher", antlr4_cypher),
        parser_only("cypherast", lambda query: cypherast.parse_one(query, read="neo4j")),
        parser_only("graphglot", Dialect.get_or_raise("neo4j").parse),
    ]


def cypher_validator(files):
    import cypher_validator as peer

    def validator(data):
        keys = {
            name: [each["property"] for each in owned]
            for name, owned in (data["node_props"] | data["rel_props"]).items()
        }
        edges = {
            edge["type"]: (edge["start"], edge["end"], keys.get(edge["type"], [])) for edge in data["relationships"]
        }
        return peer.CypherValidator(peer.Schema({label: keys[label] for label in data["node_props"]}, edges))

    validators = {name: validator(data) for name, data in files.items()}
    parses = succeeds(lambda query: peer.parse_query(query).is_valid)
    return Checker("cypher-validator", lambda row: validators[row["schema"]].validate(row["query"]), parses)


def server_explain(session):
    def plan(query):
        return session.run(f"EXPLAIN {query}").consume()

    passes = succeeds(lambda query: plan(query).query_type == "r")
    return Checker("EXPLAIN", lambda row: plan(row["query"]), succeeds(plan), passes)


def microseconds(checkers, timed):
    """First-seen and repeated. The checkers take turns on each batch, so that a busy moment costs them all."""
    totals = {checker.name: [0.0, 0.0] for checker in checkers}
    for batch in (timed[start::ROUNDS] for start in range(ROUNDS)):
        for checker in checkers:
            clock = time.perf_counter if checker.name == "EXPLAIN" else time.process_time
            for repeat in (0, 1):
                start = clock()
                for row in batch:
                    checker.check(row)
                totals[checker.name][repeat] += (clock() - start) / len(timed) * 1e6
    return totals


def accuracy_sets(labelled):
    """Valid queries, writes and plain reads: a fixed sample of the reference corpus, and the project's own cases."""
    valid = [row for row in labelled if row["cypher5"] == row["cypher25"] == "ok"]
    sample = valid[:ACCURACY_SAMPLE]
    not_plain = re.compile(r"\b(LOAD\s+CSV|USE|SHOW|TERMINATE|TRANSACTIONS?|CALL\s+[\w`]|apoc)", re.IGNORECASE)
    own = [
        row
        for row in rows("gate")
        if not not_plain.search(row["query"]) and succeeds(lambda q: cypherguard.parse(q, 5))(row["query"])
    ]
    writes = [row for row in valid if row["type"] != "r"] + [row for row in own if row["rule"] == "read-only"]
    reads = [row for row in sample if row["type"] == "r" and not not_plain.search(row["query"])]
    reads += [row for row in own if not row["rule"]]
    return [[row["query"] for row in each] for each in (sample, writes, reads)]


def draw(totals, path):
    import matplotlib

    matplotlib.use("svg")
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "chart"})
    from matplotlib import pyplot

    names = sorted(totals, key=lambda name: -totals[name][0])
    figure, axes = pyplot.subplots(figsize=(7.5, 4), layout="constrained")
    for repeat, label, colour in ((0, "first seen", "#1f6fb2"), (1, "repeated", "#a9c9e6")):
        places = [place + 0.2 - 0.4 * repeat for place in range(len(names))]
        bars = axes.barh(places, [totals[name][repeat] for name in names], 0.4, label=label, color=colour)
        axes.bar_label(bars, [figure_of(totals[name][repeat]) for name in names], padding=3, fontsize=8)
    axes.set(xscale="log", xlabel="µs a query (log scale; less is better)", yticks=range(len(names)), yticklabels=names)
    axes.margins(x=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def figure_of(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=SHARED / "corpus")
    parser.add_argument("--chart", type=Path)
    args = parser.parse_args()
    if not args.corpus.is_dir():
        sys.exit(f"The reference corpus is not at {args.corpus}.")
    logging.disable()
    files = {path.stem: json.loads(path.read_bytes()) for path in (args.corpus / "schemas").glob("*.json")}
    lines = [
        line
        for name in ("tck", "manual", "llm", "apps")
        for line in (args.corpus / f"{name}.jsonl").read_bytes().splitlines()
    ]
    labelled = sorted(map(json.loads, lines), key=lambda row: row["id"])
    written_by_models = [row for row in labelled if "schema" in row and row["cypher5"] == "ok"]

    with contextlib.closing(Server(LATEST)) as server, server.start().driver.session() as session:
        checkers = [
            ours(files),
            regex_guard(),
            cypher_validator(files),
            *python_parsers(),
            neo4j_guard(),
            server_explain(session),
        ]
        for checker in checkers:
            for row in written_by_models[:WARM_UP]:
                checker.check(row)
        totals = microseconds(checkers, written_by_models[WARM_UP : WARM_UP + TIMED])
        valid, writes, reads = accuracy_sets(labelled)
        print(
            f"| | first seen, µs | repeated, µs | parsed of {len(valid)} "
            f"| writes passed of {len(writes)} | reads refused of {len(reads)} |"
        )
        print("|---|--:|--:|--:|--:|--:|")
        for name, _, parses, passes in checkers:
            parsed = sum(map(parses, valid)) if parses else "no parser"
            passed = sum(map(passes, writes)) if passes else "no guard"
            refused = len(reads) - sum(map(passes or parses, reads))
            print(
                f"| {name} | {' | '.join(map(figure_of, totals[name]))} | {parsed} | {passed} | {refused} |", flush=True
            )
    first, again = totals["cypherguard"]
    for name, (their_first, their_again) in list(totals.items())[1:]:
        print(f"{name}: {their_first / first:.3g} times our time first seen, {their_again / again:.3g} times repeated")
    if args.chart:
        draw(totals, args.chart)


if __name__ == "__main__":
    main()
