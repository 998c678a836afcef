"""The project's own queries in corpus/, and the schema that they are written against."""

import json

from cypherguard import GraphSchema
from tests.outside import ROOT

MOVIES = GraphSchema(
    node_properties={
        "Movie": {"title": "STRING", "tagline": "STRING", "released": "INTEGER", "votes": "INTEGER"},
        "Person": {"name": "STRING", "born": "INTEGER"},
    },
    relationship_properties={"ACTED_IN": {"roles": "LIST"}, "REVIEWED": {"summary": "STRING", "rating": "INTEGER"}},
    patterns=[
        *(("Person", name, "Movie") for name in ("ACTED_IN", "DIRECTED", "PRODUCED", "WROTE", "REVIEWED")),
        ("Person", "FOLLOWS", "Person"),
    ],
)


def rows(name):
    with (ROOT / "corpus" / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def all_queries():
    return [row["query"] for name in ("validity", "commands", "gate", "findings") for row in rows(name)]


def short(row):
    """A test's id."""
    return row.get("id") or ascii(row["query"][:70])
