"""Rewrite the catalog's data files from running servers.

    python -m tests.catalog.refresh bolt://LATEST bolt://NEO4J_5_WITH_APOC

Then classify each new name in cypherguard/analysis/catalog/risks.py: until then it is "unknown", and a test fails.
"""

import json
import sys

import neo4j

from tests.outside import ROOT

FOLDER = ROOT / "cypherguard" / "analysis" / "catalog"

# A function is [aggregating, signature...], and a signature [argument types, required, variadic, result type].
MISDESCRIBED = {
    "coalesce": [False, [["ANY"], 1, True, "ANY"]],
    "trim": [False, [["STRING", "STRING", "STRING"], 1, False, "STRING"]],
}
# These follow the Cypher manual: a Community server does not have them.
ENTERPRISE = {
    "db.nameFromElementId": [False, [["STRING"], 1, False, "STRING"]],
    "graph.names": [False, [[], 0, False, "LIST<STRING>"]],
    "graph.propertiesByName": [False, [["STRING"], 1, False, "MAP"]],
}
# Cypher 5 accepts these without listing them, and Cypher 25 lists too few forms of some.
ALIASES = {
    "ceiling": "ceil",
    "collect_list": "collect",
    "duration_between": "duration.between",
    "ln": "log",
    "local_datetime": "localdatetime",
    "local_time": "localtime",
    "path_length": "length",
    "percentile_cont": "percentileCont",
    "percentile_disc": "percentileDisc",
    "stdev_pop": "stDevP",
    "stdev_samp": "stDev",
    "zoned_datetime": "datetime",
    "zoned_time": "time",
}


def show(driver, prefix, apoc=False):
    """The rows of SHOW FUNCTIONS and SHOW PROCEDURES: APOC's, or all others."""
    return [
        [
            row
            for row in driver.execute_query(f"{prefix} SHOW {kind} YIELD *").records
            if row["name"].startswith("apoc.") == apoc
        ]
        for kind in ("FUNCTIONS", "PROCEDURES")
    ]


def arguments(row):
    described = row["argumentDescription"]
    return [[argument["type"] for argument in described], sum("default" not in argument for argument in described)]


def merged(*listings):
    """One catalog from the listings of several servers. The first to have a name decides how it is spelt."""
    functions, procedures, spellings = {}, {}, {}
    for function_rows, procedure_rows in listings:
        for row in function_rows:
            name = spellings.setdefault(row["name"].lower(), row["name"])
            entry = functions.setdefault(name, [row["aggregating"]])
            signature = [*arguments(row), False, row["returnDescription"]]
            entry[1:] = sorted([*(known for known in entry[1:] if known != signature), signature])
        for row in procedure_rows:
            columns = {column["name"]: column["type"] for column in row["returnDescription"]}
            procedures.setdefault(row["name"], [*arguments(row), columns])
    return {"functions": functions, "procedures": procedures}


def corrected(catalog):
    functions = catalog["functions"]
    functions.update(MISDESCRIBED | ENTERPRISE | {alias: functions[name] for alias, name in ALIASES.items()})
    # The server rewrites timestamp(...) to datetime(...).epochMillis, arguments and all.
    functions["timestamp"] = [False, [*functions["datetime"][1][:3], "INTEGER"]]
    return catalog


def dump(catalog):
    """JSON with one name a line, so that a refresh gives a readable diff."""
    parts = []
    for kind, entries in catalog.items():
        lines = (f'"{name}":{json.dumps(entries[name], separators=(",", ":"))}' for name in sorted(entries))
        parts.append(f'"{kind}":{{\n' + ",\n".join(lines) + "\n}")
    return "{" + ",\n".join(parts) + "}\n"


def pull(latest, five):
    """The text of each data file, from a driver for each server."""
    return {
        "cypher25.json": dump(corrected(merged(show(latest, "CYPHER 25")))),
        "cypher5.json": dump(corrected(merged(show(latest, "CYPHER 5"), show(five, "")))),
        "apoc.json": dump(merged(show(five, "", apoc=True))),
    }


if __name__ == "__main__":
    with neo4j.GraphDatabase.driver(sys.argv[1]) as latest, neo4j.GraphDatabase.driver(sys.argv[2]) as five:
        for name, text in pull(latest, five).items():
            (FOLDER / name).write_text(text, encoding="utf-8")
