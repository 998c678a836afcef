"""Scope and redaction on real servers."""

import asyncio
import json
import traceback

import neo4j
import pytest

from cypherguard import AsyncNeo4jDatabase, Neo4jDatabase, Policy, QueryRejected, guard, scoped, validate
from cypherguard.cli.main import main
from cypherguard.database import QueryFailed
from cypherguard.policy import Scope
from tests.access.world import HIDDEN, SCHEMA, SCOPE, roomy
from tests.integrations.test_mcp import in_process, talk
from tests.weights import needs

NAMES = "MATCH (p:Person) RETURN p.name AS name ORDER BY name"
WHOLE = "MATCH q = (p:Person {name: 'Bob'})-[r:KNOWS]->(:Person) RETURN p, {deep: [[r, q]]} AS nested"
WORDS = "CALL db.index.fulltext.queryNodes($index, 'Ann Eve Spy Acme') YIELD node RETURN node.name AS name"


def names(rows):
    return sorted(row["name"] for row in rows)


def test_each_tenant_sees_its_own(connect):
    db = connect(scope=SCOPE)
    assert names(db.execute(NAMES, tenant="a")) == ["Ann", "Bob", "Spy"]
    assert names(db.for_tenant("b").execute(NAMES)) == ["Eve"]
    assert names(db.execute("MATCH (:Country)--(p) RETURN p.name AS name", tenant="b")) == ["Eve"]
    assert db.execute(NAMES, tenant="a' OR true //") == []


def test_a_path_leads_through_no_other_tenant_and_no_hidden_node(connect):
    query = "MATCH q = allShortestPaths((:Person {name: 'Ann'})-[:KNOWS*]->(:Person {name: 'Bob'})) "
    query += "RETURN nodes(q)[1].name AS name"
    assert names(connect().execute(query)) == ["Eve", "Spy"]
    assert names(connect(scope=SCOPE).execute(query, tenant="a")) == ["Spy"]
    assert names(connect(SCHEMA, **HIDDEN).execute(query)) == ["Eve"]


@pytest.mark.parametrize(
    "query",
    [
        "match (p:Person)-->() return p . name, count( * ), (1 +2), size([(p)--() | 1]) , p {.name}",
        "MATCH (z:Person)-->()--(_s1) RETURN *, 'é\\n`' /* why */",
        "MATCH (`a b`:Person)-[*1..2]->() RETURN DISTINCT *",
        "RETURN '\\u0041', 1 \\u002B 1",
        "CALL db.index.fulltext.queryNodes('words', 'Ann')",
        "CALL db.index.fulltext.queryNodes('words', 'Ann') YIELD score AS s",
    ],
)
def test_columns_keep_their_names(connect, query):
    assert connect(scope=SCOPE).fetch(query, tenant="a").columns == connect().fetch(query).columns


def test_a_missing_or_wrong_tenant_is_an_error(connect, office):
    db = connect(scope=SCOPE)
    for call in (db.execute, db.fetch, db.explain, db.plan_cost, lambda _: db.require_tenant()):
        with pytest.raises(ValueError, match="no tenant was given"):
            call(NAMES)
    with pytest.raises(ValueError, match="no tenant was given"):
        guard(office.driver, policy=db.policy)
    for tenant in (None, "", True, ["a"], 1.5):
        with pytest.raises(ValueError, match="a tenant must be"):
            db.for_tenant(tenant)
    with pytest.raises(ValueError, match="another tenant"):
        db.for_tenant("a").execute(NAMES, tenant="b")
    with pytest.raises(ValueError, match="has no scope"):
        db.for_tenant("a").with_options(policy=Policy()).execute(NAMES)
    assert db.check(NAMES).ok


def test_the_query_cannot_name_or_override_the_tenant(connect):
    db = connect(scope=SCOPE).for_tenant("a")
    for query, parameters in ((NAMES, {"__tenant": "b"}), ("RETURN $__tenant", {"__tenant": "b"})):
        with pytest.raises(QueryRejected, match="reserved"):
            db.execute(query, parameters)
    assert names(db.execute(NAMES, {"tenant": "b"})) == ["Ann", "Bob", "Spy"]


def test_a_view_adds_its_scope_to_the_policys(connect):
    db = connect(scope=SCOPE).scoped_to(Scope("born"), 1)
    assert names(db.execute(NAMES, tenant="a")) == ["Ann"]
    assert db.execute(NAMES, tenant="b") == []
    assert names(connect().scoped_to(Scope("born"), 2).execute(NAMES)) == ["Bob"]


def test_a_result_is_cut_after_scoping(office):
    db = Neo4jDatabase(driver=office.driver, policy=Policy(scope=SCOPE, max_limit=2))
    result = db.fetch(NAMES, truncate=True, tenant="a")
    assert (names(result.rows), result.truncated, result.cypher) == (["Ann", "Bob"], True, f"{NAMES} LIMIT 3")


def test_whole_elements_are_redacted_at_any_depth(connect):
    text = json.dumps(connect(**HIDDEN).execute(WHOLE))
    assert ("Ann" in text, "since" in text, "salary" in text, "trust" in text) == (True, True, False, False)


def test_the_database_takes_nothing_on_trust(connect, office):
    office.run("CREATE (:Company:Person {name: 'Sole trader', salary: 7009})")
    try:
        for schema in (None, SCHEMA):
            db = connect(schema, **HIDDEN)
            assert "Spy" not in names(db.execute(NAMES))
            assert db.execute("MATCH (c:Company) RETURN max(c.salary) AS most") == [{"most": 50}]
            assert "7009" not in str(
                db.execute("MATCH (c:Company) RETURN c") + db.execute("MATCH (c:Company) RETURN c {.*}")
            )
        with pytest.raises(QueryRejected, match="not available"):
            connect("live", **HIDDEN).execute("MATCH (c:Company) RETURN c.salary")
    finally:
        office.run("MATCH (n:Company:Person) DELETE n")


def test_the_schema_that_is_handed_out_is_the_visible_one(connect):
    db = connect("live", **HIDDEN)
    assert db.load_schema() == db.schema
    assert (db.schema.labels, "salary" in db.schema.node_properties["Person"]) == (
        {"Person", "Company", "Country"},
        False,
    )


def test_an_index_is_usable_unless_it_covers_something_hidden(connect):
    db = connect(scope=SCOPE, **HIDDEN).for_tenant("a")
    assert names(db.execute(WORDS, {"index": "words"})) == ["Acme", "Ann"]
    notes = "CALL db.index.fulltext.queryRelationships('notes', 'a') YIELD relationship AS r RETURN r.since AS since"
    assert db.execute(notes) == [{"since": 2}]
    refusals = set()
    for each, index in ((db, "cases"), (db, "none"), (connect(hidden_properties={"Company": {"name"}}), "words")):
        with pytest.raises(QueryRejected) as refusal:
            each.execute(WORDS.replace("node.name", "1"), {"index": index})
        refusals.add(str(refusal.value))
    assert len(refusals) == 1  # a hidden index looks like a missing one


def test_search_is_scoped(connect, office):
    query = (
        "CYPHER 25 MATCH (c:Company) SEARCH c IN (VECTOR INDEX vectors FOR [1.0, 0.0] LIMIT 5) RETURN c.name AS name"
    )
    if office.driver.get_server_info().agent.startswith("Neo4j/5"):
        query = "CALL db.index.vector.queryNodes('vectors', 5, [1.0, 0.0]) YIELD node RETURN node.name AS name"
    assert names(connect(scope=SCOPE, **HIDDEN).execute(query, tenant="b")) == ["Rival"]


@pytest.mark.parametrize(
    "match",
    [
        "MATCH (p:Person) WHERE p.born * 2 > 0",
        "MATCH (p WHERE 1 / (p.salary - 7003) < 9)",
        "MATCH (p) WHERE p.name <> 'Eve' OR 1 / $zero = 0",
        "MATCH (p) WITH p WHERE abs(p.born) > 0",
        "MATCH (p) MATCH (q:Country) WHERE abs(p.born) > 0",
        "MATCH (p)-[r:KNOWS]-() WHERE abs(startNode(r).born) > 0",
        "MATCH way = (:Person)-[:KNOWS*1..2]-(p) WHERE all(x IN nodes(way) WHERE abs(x.born) > 0)",
        "MATCH (:Person) (()-[:KNOWS]-(x) WHERE abs(x.born) > 0){1,2} (p)",
    ],
)
def test_another_tenants_value_raises_no_error(connect, match):
    rows = connect(scope=SCOPE).execute(f"{match} RETURN p.name AS name", {"zero": 0}, tenant="a")
    assert "Ann" in names(rows)
    assert validate(scoped(f"{match} RETURN 1", policy := roomy(scope=SCOPE)), SCHEMA, policy).ok


def test_no_error_quotes_a_value(connect, office):
    failing = "MATCH (p:Person) RETURN date(p.name)"
    driver = guard(office.driver, policy=roomy(scope=SCOPE), tenant="b")
    for run in (connect(scope=SCOPE).for_tenant("b").execute, driver.execute_query):
        with pytest.raises(QueryFailed, match="withhold the details") as failure:
            run(failing)
        assert "Eve" not in str(failure.value)


REWRITE = ("Case", "REPORTED", "salary", "__tenant")


@pytest.mark.parametrize("hints", ["USING INDEX p:Person(tenant) USING SCAN p:Person", "USING INDEX p:Person(born)"])
def test_a_planner_error_does_not_quote_the_rewritten_query(connect, office, hints):
    db = connect(hidden_labels={"Case"})
    query = f"MATCH (p:Person {{tenant: 'a'}}) {hints} RETURN p.name"
    for run in (db.execute, guard(office.driver, policy=db.policy).execute_query):
        with pytest.raises((QueryFailed, QueryRejected), match="withhold the details") as failure:
            run(query)
        assert "Case" not in "".join(traceback.format_exception(failure.value))


def test_nor_does_it_over_mcp(connect):
    needs("mcp")
    query = "MATCH (p:Person {tenant: 'a'}) USING INDEX p:Person(tenant) USING SCAN p:Person RETURN p.name"
    calls = [(tool, {"query": query}) for tool in ("read_neo4j_cypher", "explain_cypher")]
    for result in talk(in_process(connect(hidden_labels={"Case"})), *calls)[1:]:
        assert ("withhold the details" in str(result), "Case" in str(result)) == (True, False)


@pytest.mark.parametrize("mode", ["", "EXPLAIN "])
def test_a_summary_and_a_plan_show_nothing_of_the_rewritten_query(connect, office, mode):
    db = connect(scope=SCOPE, **HIDDEN).for_tenant("a")
    query = f"{mode}MATCH (a:Person), (b:Company) RETURN id(a), $x"  # draws two notifications
    with neo4j.GraphDatabase.driver(office.uri, auth=(office.user, office.password)) as driver:
        summary = guard(driver, policy=db.policy, tenant="a").execute_query(query, x=1).summary
    assert (summary.query, summary.parameters, summary.query_type) == (query, {"x": 1}, "r")
    assert not [status for status in summary.gql_status_objects if status.is_notification]
    plan = db.assess(query, {"x": 1}).plan
    assert "ProduceResults" in plan.cost.operators
    assert not [name for name in REWRITE if name in f"{vars(summary)} {plan.to_json()}"]


def test_a_failed_write_quotes_no_stored_value(office):
    office.run("CREATE CONSTRAINT one_name FOR (c:Country) REQUIRE c.name IS UNIQUE")
    policy = roomy(read_only=False, hidden_labels={"Case"})
    try:
        for run in (
            Neo4jDatabase(driver=office.driver, policy=policy).execute,
            guard(office.driver, None, policy).execute_query,
        ):
            with pytest.raises(QueryFailed, match="ConstraintValidationFailed") as failure:
                run("CREATE (:Country {name: 'Nor' + 'way'})")
            assert "Norway" not in "".join(traceback.format_exception(failure.value))
    finally:
        office.run("DROP CONSTRAINT one_name")


@pytest.mark.parametrize("schema", [SCHEMA, "live"])
def test_the_operator_alone_is_warned_of_a_misspelt_name(connect, caplog, schema):
    db = connect(schema, hidden_labels={"Cases"})
    assert db.execute(NAMES) == db.with_options(schema=db.load_schema()).execute(NAMES)
    assert [record.levelname for record in caplog.records if "Did you mean `Case`?" in record.message] == ["WARNING"]
    assert not db.explain(NAMES).diagnostics
    caplog.clear()
    db = connect(schema, hidden_labels={"Case"})
    db.with_options(schema=db.load_schema()).execute(NAMES)
    assert not caplog.records


def test_doctor_reports_a_misspelt_name(office, tmp_path, monkeypatch, capsys):
    (tmp_path / "cypherguard.toml").write_text('[policy]\nhidden_properties = { Person = ["salry"] }\n')
    monkeypatch.chdir(tmp_path)
    for name, value in office.environment.items():
        monkeypatch.setenv(name, value)
    assert main(["doctor"]) == 0
    assert "Did you mean `salary`?" in capsys.readouterr().out


def test_a_plan_finding_names_nothing_hidden_and_lies_in_the_callers_text(office):
    db = Neo4jDatabase(
        driver=office.driver, policy=Policy(scope=SCOPE, strict_plan=True, max_estimated_rows=1, **HIDDEN)
    )
    query = "MATCH (a:Person), (b:Company) RETURN count(*)"
    report = db.explain(query, tenant="a")
    assert ({found.rule for found in report.errors}, report.query) == ({"plan"}, query)
    assert not [name for name in ("Case", "__tenant") if name in report.feedback()]
    assert all(found.span.end <= len(query) for found in report.errors)


def test_the_guarded_driver_scopes_and_redacts(office):
    driver = guard(office.driver, policy=roomy(scope=SCOPE, **HIDDEN), tenant="a")
    assert names(driver.execute_query(NAMES).records) == ["Ann", "Bob"]
    with driver.session() as session:
        graph = session.run(WHOLE).graph()
    keys = {key for element in (*graph.nodes, *graph.relationships) for key in element.keys()}  # noqa: SIM118
    assert keys == {"name", "tenant", "born", "since", "note"}


def test_async_does_the_same(office):
    async def both():
        policy = roomy(scope=SCOPE, **HIDDEN)
        async with neo4j.AsyncGraphDatabase.driver(office.uri, auth=(office.user, office.password)) as driver:
            db = AsyncNeo4jDatabase(driver=driver, policy=policy)
            with pytest.raises(ValueError, match="no tenant"):
                await db.execute(NAMES)
            held = await guard(driver, policy=policy, tenant="b").execute_query("MATCH (p:Person) RETURN p")
            return await db.execute(WHOLE, tenant="a"), dict(held.records[0]["p"]), await db.load_schema()

    rows, eve, schema = asyncio.run(both())
    assert (len(rows), "salary" in str(rows), set(eve)) == (1, False, {"name", "tenant", "born"})
    assert "Case" not in schema.labels


def test_the_commands_take_a_tenant(office, tmp_path, monkeypatch, capsys):
    (tmp_path / "cypherguard.toml").write_text('[policy]\nscope = { property = "born" }\n')
    monkeypatch.chdir(tmp_path)
    for name, value in office.environment.items():
        monkeypatch.setenv(name, value)
    query = f"{NAMES} LIMIT 5"
    assert main(["run", query]) == 2
    assert "give --tenant" in capsys.readouterr().err
    for flags, expected in ((["--tenant-number", "2"], ["Bob"]), (["--tenant", "secret of b"], ["Eve"])):
        assert main(["run", query, "--format", "json", *flags]) == 0
        assert names(json.loads(capsys.readouterr().out)) == expected
    assert main(["explain", query, "--tenant", "a"]) == 0
