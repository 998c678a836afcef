"""Shapes, learning them from a log, and admitting them."""

import json

import pytest

from cypherguard import Policy, QueryRejected, Scope, guard
from cypherguard.cli.main import main
from cypherguard.database import QueryTimeout
from cypherguard.database.known.matching import KnownQueries
from cypherguard.database.known.shapes import fingerprint, shape_of, trees_of
from tests.cases import all_queries

NOTE = "CREATE (:Note {text: $text})"


def write_log(path, *queries, **fields):
    entry = {"version": 1, "time": "2026-01-01T00:00:00", "verdict": "refused", "codes": ["write"]} | fields
    path.write_text("".join(json.dumps(entry | {"query": query}) + "\n" for query in queries))
    return str(path)


@pytest.mark.parametrize(
    ("query", "shape", "risk"),
    [
        (
            "MATCH (n {a: 1}) WHERE n.b IN [1, 2] SET n.c = $p1",
            "MATCH (n {a: $p2}) WHERE n.b IN $p3 SET n.c = $p1",
            None,
        ),
        ("MATCH (n) SET n['role'] = 'x'", "MATCH (n) SET n['role'] = $p1", None),
        ("CALL apoc.create.node(['A'], {k: 'v'})", "CALL apoc.create.node(['A'], {k: $p1})", None),
        ("LOAD CSV FROM 'file:///a' AS r RETURN r LIMIT 1", "LOAD CSV FROM 'file:///a' AS r RETURN r LIMIT $p1", None),
        ("CALL db.index.vector.queryNodes('i', 3, [1.0])", "CALL db.index.vector.queryNodes('i', $p1, $p2)", None),
        ("CALL apoc.cypher.run('RETURN 1', {})", None, None),
        ("RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})", None, None),
        ("WITH 'RETURN 1' AS q CALL apoc.cypher.run(q, {}) YIELD value RETURN value LIMIT 1", None, None),
        ("CREATE INDEX i FOR (n:A) ON (n.b) OPTIONS {a: 1}", None, None),
        ("MATCH (n:$('A')) DELETE n", None, None),
        ("LOAD CSV FROM 'file:///' + $name AS r RETURN r", None, "$name lets the caller choose the URL"),
        ("UNWIND $urls AS u LOAD CSV FROM u AS r RETURN r", None, "$urls lets the caller choose the URL"),
        ("CALL db.index.fulltext.queryNodes($index, $text)", None, "$index lets the caller choose the index"),
        ("CALL apoc.periodic.iterate($a, 'RETURN 1', {})", None, "may be code"),
        ("CALL my.plugin($a)", None, "may be code"),
        ("CALL apoc.cypher.doIt", None, "without brackets"),
        ("DROP INDEX $name", None, "what the command acts on"),
        ("USE graph.byName($name) RETURN *", None, "the graph"),
    ],
)
def test_only_data_becomes_a_parameter(query, shape, risk):
    found = shape_of(trees_of(query)[0])
    assert found.tree == trees_of(shape or query)[0]
    assert risk in found.risk if risk else found.risk is None


def test_a_fingerprint_ignores_values_and_layout_but_not_names():
    same = ["MATCH (n:A {k: 1}) RETURN n", "match (n:A {k: 'x'})\nreturn n // why", "MATCH (n:A {k: $v}) RETURN n"]
    assert len({*map(fingerprint, same)}) == 1
    assert len({*map(fingerprint, [same[0], "MATCH (n:B {k: 1}) RETURN n", "MATCH (n:A {j: 1}) RETURN n"])}) == 3


@pytest.mark.parametrize(
    ("query", "parameters", "matches"),
    [
        ("create (:Note {text: ['a', {b: $c}]})", {}, True),
        ("CREATE (:Note {text: 'a', admin: true})", {}, False),
        ("CREATE (:Note:Admin {text: 'a'})", {}, False),
        ("CREATE (:Note {text: COUNT { MATCH (n) }})", {}, False),
        ("CREATE (:Note {text: [apoc.util.sleep(1)]})", {}, False),
        ("CREATE (:Note {text: s'{apoc.version()}'})", {}, False),
        ("CREATE (:Note {text: 'a'}) WITH 1 AS x MATCH (n) DETACH DELETE n", {}, False),
        ("CREATE (:Note {text: 'a\\u0027}) DETACH DELETE n //'})", {}, False),
        ("CYPHER runtime=parallel " + NOTE, {}, False),
        ("DROP INDEX $i", {"i": "scratch"}, False),
        ("CALL db.index.fulltext.queryNodes($i, 'x')", {"i": "notes"}, True),
        ("CALL db.index.fulltext.queryNodes($i, 'x')", {"i": "secrets"}, False),
        ("CALL db.index.fulltext.queryNodes('secrets', 'x')", {}, False),
    ],
)
def test_exactly_the_shape_matches(query, parameters, matches):
    known = KnownQueries([NOTE, "DROP INDEX scratch", "CALL db.index.fulltext.queryNodes('notes', $text)"])
    assert bool(known.match(query, parameters)) == matches


@pytest.mark.slow
def test_every_query_of_the_corpus_matches_what_is_learned_from_it_unless_that_is_commented_out(tmp_path):
    queries = [query for query in all_queries() if len(trees_of(query)) == 1 and len(query) < 300][::3]
    assert main(["learn", write_log(tmp_path / "log", *queries), "--output", str(tmp_path / "known.cypher")]) == 0
    known = KnownQueries.of(tmp_path / "known.cypher")
    safe = [query for query in queries if not shape_of(trees_of(query)[0]).risk]
    assert len(safe) > 200 and [query for query in safe if not known.match(query, {})] == []
    assert [each.text for each in known.queries if shape_of(each.trees[0]).risk] == []


def test_the_script_has_each_shape_once_and_is_not_overwritten(tmp_path, capsys):
    queries = "CREATE (:A {k: 1})", "DROP INDEX $name", "create (:A {k: $k})", "RETRUN"
    command = ["learn", write_log(tmp_path / "log", *queries), "--output", str(tmp_path / "known.cypher")]
    assert main(command) == 0
    assert (tmp_path / "known.cypher").read_text().split("\n\n")[1:] == [
        "// Seen 2 times: write\nCREATE (:A {k: $p1});",
        "// Seen 1 time: write\n"
        "// Not admitted until you remove the slashes, because $name lets the caller choose what the command acts on.\n"
        "// DROP INDEX $name;\n",
    ]
    assert (main(command), main([*command, "--force"])) == (2, 0)
    assert "left out 1 refusal" in capsys.readouterr().err


@pytest.mark.parametrize("end", ["\n", "\r", "\\u000A", "\u2028"])
def test_a_logged_name_cannot_escape_its_comment(tmp_path, end):
    name = f"a{end}; MATCH (n) DETACH DELETE n; //"
    query = f"LOAD CSV FROM $`{name}` AS r RETURN r"
    log = write_log(tmp_path / "log", query, names={"write": [name]})
    assert main(["learn", log, "--output", str(tmp_path / "known.cypher")]) == 0
    assert KnownQueries.of(tmp_path / "known.cypher").queries == ()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_script_is_read_as_people_save_it(tmp_path, encoding, newline):
    path = tmp_path / "known.cypher"
    path.write_text("// é; it's\nRETURN ';';;\n/* ; */ RETURN\n2", encoding=encoding, newline=newline)
    assert [each.text for each in KnownQueries.of(path).queries] == ["RETURN ';'", "RETURN\n2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"RETURN 1;\n\nMATCH (n)\nRETRUN n;", "known.cypher:4: "),
        (b"\nRETURN 'a;", ":2: "),
        (b"\xff\xfeR\0", "not UTF-8"),
    ],
)
def test_a_broken_script_names_its_line(tmp_path, content, cause):
    (tmp_path / "known.cypher").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        KnownQueries.of(tmp_path / "known.cypher")


def test_a_known_write_runs_and_no_other(people, connect):
    db = connect(people, {"known_queries": [NOTE, "MATCH (p:Person) RETURN p.id"]})
    db.fetch("CREATE (:Note {text: 'a'})")
    assert len(db.execute("MATCH (p:Person) RETURN p.id")) == 300
    assert db.check(NOTE).ok and db.explain(NOTE, {"text": "x"}).ok
    driver = guard(people.driver, known_queries=[NOTE])
    driver.execute_query(NOTE, text="b")
    for attempt in (db.fetch, driver.execute_query):
        with pytest.raises(QueryRejected):
            attempt("CREATE (:Note {text: 'c', more: 1})")
    with pytest.raises(QueryRejected):
        db.with_options(policy=Policy(max_limit=5)).fetch(NOTE, {"text": "d"})
    assert people.run("MATCH (n:Note) WITH n, n.text AS t DELETE n RETURN t ORDER BY t") == [{"t": "a"}, {"t": "b"}]


def test_a_known_query_obeys_the_access_rules_and_the_timeout(people, connect):
    everyone, names = "MATCH (p:Person) RETURN p", "MATCH (p:Person) RETURN p.name"
    endless = "MATCH (a:Person), (b:Person), (c:Person), (d:Person) WHERE a.id + b.id + c.id < -d.id RETURN a"
    known = {"known_queries": [everyone, names, endless, NOTE]}
    db = connect(people, known, scope=Scope("age"), hidden_properties={"Person": ["name"]}).for_tenant(27)
    assert [sorted(row["p"]["properties"]) for row in db.execute(everyone)] == [["age", "id"]] * 6
    for refused in (names, NOTE):
        with pytest.raises(QueryRejected):
            db.fetch(refused, {"text": "a"})
    with pytest.raises(QueryTimeout):
        connect(people, known, timeout=0.2).fetch(endless)
