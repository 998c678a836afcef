"""Look-ups and risks. No server is needed."""

import json
import subprocess
import sys

import pytest

from cypherguard.analysis import catalog
from cypherguard.analysis.catalog import purity, risks
from tests.catalog.refresh import FOLDER

APOC_FUNCTIONS = list(json.loads((FOLDER / "apoc.json").read_text())["functions"])
NAMES = {*APOC_FUNCTIONS, *catalog.procedure_names(5), *catalog.procedure_names(25)}


def test_built_in_functions_ignore_ascii_case_only():
    assert catalog.function("TOUPPER", 5).name == "toUpper"
    assert catalog.function("Date.Truncate", 25).signatures == ((("STRING", "ANY", "MAP"), 1, False, "DATE"),)
    assert catalog.function("\u212aeys", 5) is None
    assert catalog.function("apoc.text.join", 5) is None


def test_other_names_are_exact():
    assert catalog.plugin_function("apoc.agg.first").aggregating
    assert catalog.plugin_function("apoc.agg.First") is None
    assert catalog.procedure("db.labels", 25).columns == {"label": "STRING"}
    assert catalog.procedure("db.awaitIndex", 5)[1:4] == (("STRING", "INTEGER"), 1, {})
    assert catalog.procedure("DB.labels", 25) is None


def test_versions_differ():
    assert catalog.function("coll.sort", 25) and not catalog.function("coll.sort", 5)
    assert catalog.procedure("dbms.upgrade", 5) and not catalog.procedure("dbms.upgrade", 25)


def test_every_name_is_classified_once_and_every_classified_name_exists():
    classified = [name for table in risks._CATALOG.values() for name in risks.names_in(table)]
    assert sorted(classified) == sorted(NAMES)
    assert {name.lower() for v in (5, 25) for name in catalog.function_names(v)} == set(risks._BY_LOWER_NAME)
    assert "harmless" not in risks._ELSEWHERE


@pytest.mark.parametrize(
    ("risk", "names"),
    {
        "harmless": "db.labels apoc.text.join apoc.create.vNode apoc.schema.nodes ToUpper gds.pageRank.stream "
        "gds.wcc.stats gds.util.asNode gds.similarity.cosine gds.alpha.linkprediction.adamicAdar gds.graph.list",
        "write": "apoc.cypher.doIt apoc.cypher.runSchema apoc.periodic.truncate apoc.custom.declareProcedure "
        "apoc.cypher.runFile gds.pageRank.write gds.graph.writeNodeProperties n10s.rdf.import.fetch",
        "schema": "apoc.schema.assert db.index.fulltext.createNodeIndex",
        "admin": "db.stats.clear dbms.killConnection dbms.setConfigValue db.checkpoint gds.graph.drop "
        "gds.graph.project gds.graph.project.cypher gds.wcc.mutate gds.beta.pipeline.linkPrediction.create",
        "dynamic": "apoc.cypher.run apoc.when apoc.meta.data.of apoc.search.node apoc.cypher.runFirstColumnSingle",
        "external": "apoc.load.json apoc.export.csv.all apoc.spatial.geocode apoc.load.jdbc genai.vector.encode",
        "sensitive": "dbms.listConfig apoc.util.sleep db.stats.retrieve gds.pageRank.write.estimate",
        "unknown": "apoc.text.brandNew apoc.TEXT.join DB.LABELS gds.brandNew.stream my.plugin",
    }.items(),
)
def test_risks(risk, names):
    assert {name: catalog.risk_of(name) for name in names.split()} == dict.fromkeys(names.split(), risk)


def test_nothing_pure_is_handed_an_element_or_its_properties():
    for name in purity._PURE:
        function, procedure = catalog.plugin_function(name), catalog.procedure(name, 5)
        signatures = [*(function.signatures if function else ()), *([procedure] if procedure else ())]
        types = " ".join(argument for signature in signatures for argument in signature.arguments)
        assert signatures and catalog.risk_of(name) == "harmless", name
        assert not any(word in types for word in ("MAP", "NODE", "RELATIONSHIP", "PATH")), name


def test_reads_graph():
    assert not catalog.reads_graph("apoc.text.join")
    for name in ("apoc.convert.toJson", "apoc.map.values", "apoc.math.regr", "apoc.map.fromNodes", "db.labels", "x.y"):
        assert catalog.reads_graph(name)


def test_built_in_look_ups_read_one_file():
    code = (
        "from cypherguard.analysis.catalog import entries as e;"
        "e.function('abs', 5), e.procedure('db.labels', 5), e.plugin_function('x.y');"
        "assert e._part.cache_info().currsize == 1"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
