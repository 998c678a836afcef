"""Bounded writes, judged offline."""

import pickle

import pytest

from cypherguard import GraphSchema, Policy, QueryRejected, Scope, Writes, scoped, validate
from cypherguard.errors import UsageError
from cypherguard.policy.guarded import guarded
from tests.cases import MOVIES

MEMORY = Writes(create={"Memory", "Tag", "ABOUT"}, update={"Memory"}, delete={"Memory", "ABOUT"})
PARAMETERS = {"map": {"text": "x"}, "stolen": {"tenant": "b"}, "key": "text", "label": "Memory", "other": "Customer"}
BOTH = "MATCH (m:Memory), (c:Customer {id: m.id})"


def codes(query, writes=MEMORY, schema=None, **policy):
    report = validate(query, schema, guarded(Policy(writes=writes, require_limit=False, **policy)), PARAMETERS)
    return [found.code for found in report.errors]


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Memory:Tag {id: 1})",
        "CREATE (:$($label))",
        "CREATE (t:Tag) SET t = $map",
        "MERGE (t:Tag {id: 1}) ON CREATE SET t.text = 'x'",
        f"{BOTH} MERGE (m)-[:ABOUT]-(c)",
        f"{BOTH} WITH {{a: m, b: c}} AS pair SET (pair.a).text = 'x'",
        "MATCH (m:Memory:Customer) SET m = {}",
        "MATCH (m) WITH m WHERE m:Memory DETACH DELETE m",
        "MATCH (m) FILTER m:Memory REMOVE m.text",
        "MATCH (m:Memory) WITH collect(m) AS all FOREACH (x IN all[1..] | DELETE x)",
        "MATCH p = (:Memory)-[:ABOUT]->(:Memory) DELETE p",
        "MATCH p = (:Memory)-[*1..3]->() FOREACH (x IN [x IN nodes(p) WHERE x:Memory] | SET x.seen = true)",
        "MATCH ()-[r]->() WHERE type(r) = 'ABOUT' DELETE r",
        "MATCH (:Memory)-[r:ABOUT]->() SET startNode(r).text = 'x'",
        "MATCH (m:Memory) SET m:Tag REMOVE m:Tag",
        "CALL db.index.fulltext.queryNodes('notes', 'x') YIELD node WHERE node:Memory SET node.seen = true",
    ],
)
def test_what_is_proved_to_be_listed_passes(query):
    assert codes(query) == []


@pytest.mark.parametrize(
    "query",
    [
        "CREATE ()",
        "CREATE (:Memory:Customer)",
        "CREATE (:$($other))",
        "UNWIND ['Memory'] AS name CREATE (:$(name))",
        "MATCH (m:Memory) MERGE (m)-[:ABOUT]->(:Customer)",
        "MERGE (t:Tag {id: 1}) SET t.text = 'x'",
        "MERGE (t:Tag {id: 1}) ON MATCH SET t.text = 'x'",
        f"{BOTH} MERGE (m)-[:ABOUT]->(c) ON CREATE SET c.text = 'x'",
        f"{BOTH} CREATE (m)-[:KNOWS]->(c)",
        f"{BOTH} CREATE (m)-[r:ABOUT]->(c) SET endNode(r).text = 'x'",
        f"{BOTH} SET (CASE WHEN m.id = 1 THEN c ELSE m END).text = 'x'",
        f"{BOTH} WITH reduce(x = m, y IN [c] | y) AS z DELETE z",
        f"{BOTH} WITH c AS m, m AS c WHERE m:Memory SET m.text = 'x'",
        "MATCH (m) OPTIONAL MATCH (m:Memory) DELETE m",
        "MATCH (m) WHERE m:Memory OR m.id = 1 DELETE m",
        "MATCH (m) WHERE EXISTS { MATCH (m:Memory) } OR true DELETE m",
        "MATCH (m) CALL (m) { MATCH (m:Memory) RETURN count(*) AS k } DELETE m",
        "MATCH (m:Memory|Customer) DELETE m",
        "MATCH p = (:Memory)-[:ABOUT*2]->(:Memory) DETACH DELETE p",
        "MATCH (:Memory)-[r]->() DELETE r",
        "MATCH (:Memory)-[r:ABOUT]->() SET r.text = 'x'",
        "MATCH (c:Customer) SET c:Memory",
        "MATCH (m:Memory) SET m:Customer",
        "MATCH (m:Memory) REMOVE m:Memory",
        "CALL db.index.fulltext.queryNodes('notes', 'x') YIELD node SET node.seen = true",
        "MATCH (m:Memory) WITH apoc.coll.randomItem([m]) AS x SET x.text = 'x'",
    ],
)
def test_whatever_could_touch_more_is_refused(query):
    assert codes(query, any_procedure=True, read_only=False) == ["unlisted-write"]


def test_a_label_cannot_give_a_node_more_rights():
    writes = Writes(create={"Draft", "Memory"}, update={"Draft", "Memory"}, delete={"Memory"})
    assert codes("MATCH (d:Draft) SET d:Memory", writes) == ["unlisted-write"]
    assert codes("MATCH (m:Memory) SET m:Draft", writes) == codes("CREATE (d:Draft) SET d:Memory", writes) == []


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        *[(each, True) for each in ("m.text = 1", "m += {text: 1}", "m += $map", "m[$key] = 1", "m += m {.text}")],
        *[
            (each, False)
            for each in ("m.id = 1", "m = {text: 1}", "m += $stolen", "m[m.text] = 1", "m += m {.*}", "m:Tag")
        ],
    ],
)
def test_an_update_can_be_narrowed_to_some_properties(change, passes):
    writes = Writes(create={"Tag"}, update={"Memory": {"text"}, "Note": True})
    assert codes(f"MATCH (m:Memory) SET {change}", writes) == ["unlisted-write"] * (not passes)
    assert codes(f"MATCH (m:Note) SET {change}", writes) == []


def test_a_verdict_follows_the_keys_of_a_parameter():
    policy, query = Policy(writes=Writes(update={"Memory": {"text"}})), "MATCH (m:Memory) SET m += $map"
    verdicts = [validate(query, None, policy, {"map": {key: 1}}).ok for key in ("text", "id", "text")]
    assert verdicts == [True, False, True]
    assert not validate(query, None, policy)


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("UNWIND [1] AS i CALL (i) { CREATE (:Memory) } IN TRANSACTIONS", "unbounded-write"),
        ("CALL apoc.cypher.run('RETURN 1', {})", "unbounded-write"),
        ("CALL our.own() CREATE (:Memory)", "unbounded-write"),
        ("CALL apoc.create.node(['Memory'], {})", "writing-procedure"),
    ],
)
def test_what_cannot_be_checked_or_rolled_back_is_refused(query, code):
    assert codes(query, read_only=False, any_procedure=True, allow={"in-transactions"}) == [code]


def test_a_refusal_says_what_could_be_touched_and_what_to_do():
    [found] = validate("MATCH (n) DETACH DELETE n", policy=Policy(writes=MEMORY)).errors
    assert found.message == "This could delete any node."
    assert found.hint == "Give it a label in its pattern. The policy lets a query delete only ABOUT, Memory."


def test_names_that_may_be_created_are_not_unknown():
    assert codes("MATCH (p:Person) CREATE (m:Memory {text: 'x'})-[:ABOUT {why: 1}]->(p)", schema=MOVIES) == []
    assert codes("MATCH (m:Memory)-[:ABOUT]->(p:Person) RETURN m.text", schema=MOVIES) == []
    assert codes("MATCH (m:Memory)-[:ABOUT]->(p:Persn) RETURN m.text", schema=MOVIES) == ["unknown-label"]
    assert codes("MATCH (p:Person) CREATE (:Memory {text: p.nick})", schema=MOVIES) == ["unknown-property"]
    assert not validate("CREATE (:Memory)", MOVIES, Policy(read_only=False))


def test_a_report_says_what_a_query_may_write():
    def writes(query):
        return validate(query).writes

    found = writes(f"{BOTH} CREATE (t:Tag)-[:OF]->(c) SET t.name = 'x', c.tier = 1 DETACH DELETE m")
    assert (found.create, found.update, found.delete) == ({"Tag", "OF"}, {"Customer"}, {"Memory"})
    assert (found.properties, found.detaches) == ({"name", "tier"}, True)
    assert str(writes("MATCH (n) DELETE n")) == "May delete anything."
    assert writes("CALL apoc.cypher.doIt('CREATE ()', {})").create == {"*"}
    assert not writes("MATCH (n) RETURN n") and not writes("not Cypher")


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Memory {tenant: 'b'})",
        "CREATE (:Memory $map)",
        "MERGE (:Memory {tenant: 'b'})",
        "MERGE (m:Memory) ON CREATE SET m.tenant = 'b'",
        "CREATE (m:Memory) SET m = {id: 1}",
        "MATCH (m:Memory) REMOVE m.tenant",
        "MATCH (m:Memory) REMOVE m[m.text]",
        "MATCH (m:Memory) SET m['ten' + 'ant'] = 'b'",
        "MATCH (m:Memory) SET m += $stolen",
        "MATCH (m:Memory) WITH m, {tenant: 'b'} AS row SET m += row",
        "MATCH (m:Memory) WITH m, 'b' AS tenant SET m += m {tenant}",
    ],
)
def test_no_write_reaches_the_scope_property(query):
    assert codes(query, scope=Scope("tenant")) == ["scope-property"]


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Country)",
        "MATCH (m:Memory) SET m:Country",
        "MATCH (c:Country) SET c.name = 'x'",
        "MATCH (a:Country), (b:Country) CREATE (a)-[:ABOUT]->(b)",
        "MATCH (a)-[r:ABOUT]->(:Country) DELETE r",
        "MERGE (m:Memory {id: 1}) SET m.text = 'x'",
    ],
)
def test_no_write_reaches_what_tenants_share(query):
    names = {"Memory", "Country", "ABOUT"}
    writes = Writes(create=names, update=names, delete=names)
    assert codes(query, writes, scope=Scope("tenant", {"Country"})) == ["shared-write"]


def test_scoped_text_stamps_new_nodes_and_passes_as_it_stands():
    policy = Policy(writes=MEMORY, scope=Scope("tenant", {"Country"}))
    schema = GraphSchema(label_sets=[{"Memory"}, {"Country"}])
    query = "MATCH (m:Memory) MERGE (m)-[:ABOUT]->(:Tag {id: 1}) SET m.text = 'x'"
    text = scoped(query, policy, schema)
    assert text == (
        "MATCH (m:Memory WHERE (m.tenant = $__tenant OR m:Country) AND NOT m:Country) "
        "MERGE (m)-[:ABOUT]->(:Tag {id: 1, tenant: $__tenant}) SET m.text = 'x'"
    )
    assert validate(text, schema, policy).ok
    for tampered in (
        query,
        text.replace(" AND NOT m:Country", ""),
        text.replace("$__tenant}", "$__tenant, tenant: 1}"),
    ):
        assert not validate(tampered, schema, policy)
    with pytest.raises(QueryRejected):
        scoped("MATCH (m:Memory) SET m += $map", policy)


def test_without_writes_a_scope_refuses_them_all():
    assert codes("CREATE (:Memory)", None, read_only=False, scope=Scope("tenant")) == ["unscopable"]


def test_hidden_data_stays_unreadable():
    hidden = {"hidden_properties": {"Customer": {"card"}}}
    assert codes(f"{BOTH} SET m.text = c.card", **hidden) == ["hidden-property"]
    assert codes(f"{BOTH} SET m += properties(c)", **hidden) == ["all-properties"]


def test_the_value_and_its_form_in_the_config(tmp_path):
    (path := tmp_path / "cypherguard.toml").write_text(
        '[policy.writes]\ncreate = ["A"]\nupdate = { A = ["x"], B = true }\nmax-changes = 5\n'
    )
    policy = Policy.load(path)
    assert policy.writes == Writes(create={"A"}, update={"A": {"x"}, "B": True}, max_changes=5)
    assert hash(pickle.loads(pickle.dumps(policy))) == hash(policy)
    for fields in ({"create": "A"}, {"update": {"A": "x"}}, {"update": {"A": False}}, {"max_changes": -1}):
        with pytest.raises(UsageError):
            Writes(**fields)
    path.write_text('[policy.writes]\ncreat = ["A"]\n')
    with pytest.raises(UsageError, match="Did you mean create"):
        Policy.load(path)
