"""How often a prompt of 8,000 characters holds all that a question's published query uses, among 500 labels.

    python -m tests.benchmarks.schema_selection CLONE_OF_NEO4J_LABS_TEXT2CYPHER [--half tuning|held-out]

The 15 schemas of its GPT-4 Turbo and Claude Opus sets are merged, so that a label which several have gets all their
properties. Only names are used: no descriptions, values or embedder. A question's hash decides its half.
"""

import argparse
import ast
import csv
import gc
import random
import re
import statistics
import time
import zlib
from pathlib import Path

from cypherguard import ExtendedAgentTools, GraphSchema, parse, validate
from cypherguard.schema.outline import Item, outline_of
from cypherguard.syntax import nodes, walk

MAX_CHARS = 8000
SETS = {"synthetic_gpt4turbo_demodbs": "text2cypher_gpt4turbo", "synthetic_opus_demodbs": "text2cypher_claudeopus"}
NOUNS = (
    "account asset audit batch booking branch budget campaign carrier claim clinic contract course crew depot device "
    "dose event facility fleet grant incident invoice lease ledger lesson licence loan meter parcel patient payment "
    "permit plant policy project quota recipe refund route sample school sensor shift site survey task ticket trial "
    "vehicle vendor venue visit voucher warehouse"
)
VERBS = "approves assigned_to belongs_to billed_to covers created has located_in managed_by owns part_of refers_to uses"


def with_distractors(schema, size, seed=0):
    """Invented labels with some real property names. A third have a real label in their name; some join one."""
    rng, nouns, real = random.Random(seed), NOUNS.split(), sorted(schema.labels)
    keys = sorted({key for owned in schema.node_properties.values() for key in owned})
    labels, patterns = {label: dict(owned) for label, owned in schema.node_properties.items()}, set(schema.patterns)
    while len(labels) < size:
        first = rng.choice(real) if rng.random() < 1 / 3 else rng.choice(nouns).title()
        own = [
            "id",
            "name",
            *rng.choices(keys, k=2),
            *(rng.choice(nouns) + rng.choice(["Code", "Date", "Count"]) for _ in range(3)),
        ]
        labels.setdefault(first + rng.choice(nouns).title(), dict.fromkeys(own, "STRING"))
    invented = sorted(labels.keys() - schema.labels)
    for label in invented:
        for _ in range(2):
            name = f"{rng.choice(VERBS.split())}_{rng.choice(nouns)}".upper()
            patterns.add((label, name, rng.choice(real if rng.random() < 0.1 else invented)))
    return schema.replace(node_properties=labels, patterns=patterns)


def merged(schemas):
    sections = {"node_properties": {}, "relationship_properties": {}}
    for schema in schemas:
        for name, section in sections.items():
            for owner, owned in getattr(schema, name).items():
                section.setdefault(owner, {}).update(owned)
    return GraphSchema(**sections, patterns=[pattern for schema in schemas for pattern in schema.patterns])


def exact_names(schema, question):
    """The baseline: the labels and types whose name or property is in the question, and the patterns among them."""
    outline, words = outline_of(schema), set(re.findall(r"\w+", question.lower()))
    owners = [owner for owner in outline.links if owner.key.lower() in words]
    owners += [owner for owner in outline.links if words & {key.lower() for key in outline.properties(owner)}]
    chosen = dict.fromkeys(owners)
    chosen |= dict.fromkeys(link for link, members in outline.members.items() if all(m in chosen for m in members))
    size = 50
    return outline.text(
        {i: outline.lines[i] for i in chosen if (size := size + len(outline.lines[i]) + 1) <= MAX_CHARS}
    )


def holds(prompt, schema, own_schema, tree):
    """Each label and type must have its line, and each property must be on the line of one that has it."""
    parts = walk(tree)
    names = {part.name for part in parts if isinstance(part, nodes.Label)}
    keys = {part.key for part in parts if isinstance(part, nodes.Property | nodes.MapEntry | nodes.PropertySelector)}
    outline, lines = outline_of(schema), {}
    for line in prompt.split("\n"):
        if match := re.fullmatch(r"([(\[]):`?([^{`]+?)`?(?: \{(.*)\})?[)\]]", line):
            lines[Item(int(match[1] == "["), match[2])] = re.findall(r"(?:^|, )`?(.+?)`?: ", match[3] or "")
    named = [owner for owner in outline.links if owner.key in names]
    stored = {key for owner in named for key in outline.properties(owner)}
    sections = own_schema.node_properties, own_schema.relationship_properties
    unlabelled = keys & {key for section in sections for owned in section.values() for key in owned} - stored
    if not unlabelled <= {key for shown in lines.values() for key in shown}:
        return False
    return all(owner in lines for owner in named) and keys & stored <= {k for owner in named for k in lines[owner]}


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def milliseconds(work):
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--every", type=int, default=1, help="take every nth question")
    parser.add_argument("--misses", type=int, default=0, help="print this many")
    args = parser.parse_args()
    folder = args.clone / "datasets"
    listed = rows(folder / next(iter(SETS)) / "text2cypher_schemas.csv")
    schemas = {row["database"]: GraphSchema.from_dict(ast.literal_eval(row["structured_schema"])) for row in listed}
    base = merged(schemas.values())
    schema, found = with_distractors(base, 500), {"selection": [], "exact names": []}
    cases = [row for name, file in SETS.items() for row in rows(folder / name / f"{file}.csv")]
    cases = [row for row in cases if zlib.crc32(row["question"].encode()) % 2 == (args.half == "held-out")]
    for row in cases[:: args.every]:
        # A query that does not parse, or does not fit its own schema, is no ground truth.
        errors = validate(row["cypher"], schemas[row["database"]]).errors if row["database"] in schemas else None
        if errors is None or any(error.rule in ("syntax", "schema") for error in errors):
            continue
        prompt, tree = schema.to_prompt(row["question"], MAX_CHARS), parse(row["cypher"])
        assert len(prompt) <= MAX_CHARS
        found["selection"].append(holds(prompt, schema, schemas[row["database"]], tree))
        found["exact names"].append(holds(exact_names(schema, row["question"]), schema, schemas[row["database"]], tree))
        if not found["selection"][-1] and found["selection"].count(False) <= args.misses:
            print(row["question"], "|", " ".join(row["cypher"].split())[:150])
    for method, results in found.items():
        print(f"{method}: {statistics.mean(results):.1%} of {len(results)} questions")

    gc.freeze()  # or a collection of the loaded questions would be timed too
    large, questions = with_distractors(base, 2000), [row["question"] for row in cases[::40]]
    first, *times = (milliseconds(lambda q=q: large.to_prompt(q, MAX_CHARS)) for q in questions)
    print(f"2,000 labels: first call {first:.0f} ms, then median {statistics.median(times):.1f}, most {max(times):.1f}")
    for size in (500, 1000, 2000, 4000):
        sized = with_distractors(base, size, seed=1)
        took = milliseconds(lambda sized=sized: ExtendedAgentTools(sized).all_tool_specs())
        print(f"tool specs at {size} labels: {took:.0f} ms")


if __name__ == "__main__":
    main()
