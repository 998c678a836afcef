"""The table of operators, against the names that Neo4j's servers and its manual have."""

import re
import zipfile

import pytest

from cypherguard.database import Plan
from cypherguard.database.plan import operators
from tests.outside import ROOT, unavailable
from tests.servers.neo4j import LATEST, LTS, MissingProgram, fetch_jars

DESCRIBER = "org/neo4j/cypher/internal/plandescription/LogicalPlan2PlanDescription.class"
# Those of Neo4j's own tests, the modes of other operators, and words that name no operator.
NEVER_PLANNED = {"SimulatedExpand", "SimulatedFilter", "SimulatedNodeScan", "All", "Into", "External"}
NEVER_PLANNED |= {"LogicalPlan2PlanDescription", "Partitioned", "Remote"}
# It stands for a whole query on another database, so its cost is unknown.
OPAQUE = {"RunQueryAt"}
# The bytes that follow the tag of each kind of constant in a class file. Text has a length of its own.
CONSTANT_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4}


def string_literals(class_file):
    texts, literals, at, index = {}, [], 10, 1
    while index < int.from_bytes(class_file[8:10], "big"):
        tag, number = class_file[at], int.from_bytes(class_file[at + 1 : at + 3], "big")
        if tag == 1:
            texts[index] = class_file[at + 3 : at + 3 + number].decode(errors="replace")
        elif tag == 8:
            literals.append(number)
        at += 1 + CONSTANT_SIZES.get(tag, 2 + number)
        index += 2 if tag in (5, 6) else 1
    return [texts[index].replace("\x01", "") for index in literals]  # that marks a gap in a template


def unknown(names):
    return {name for name in names if not operators.is_known(Plan(name))}


@pytest.mark.slow
@pytest.mark.parametrize("version", [LATEST, LTS])
def test_every_operator_of_the_server_is_known(version):
    try:
        jar = fetch_jars(version) / "lib" / f"neo4j-cypher-{version}.jar"
    except MissingProgram as error:
        unavailable(str(error))
    with zipfile.ZipFile(jar) as archive:
        literals = string_literals(archive.read(DESCRIBER))
    names = {text for text in literals if re.fullmatch(r"(Eager )?[A-Z][a-z]\w*(\(.*\))?", text)}
    assert len(names) > 140
    assert unknown(names) - NEVER_PLANNED == OPAQUE


def test_every_operator_of_the_manual_is_known():
    names = (ROOT / "corpus" / "operators.txt").read_text(encoding="utf-8").split()
    assert len(names) > 130
    assert unknown(names) == set()
