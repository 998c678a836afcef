"""Why a result is empty, and how warnings reach whoever ran the query."""

import asyncio
import logging

import pytest

from cypherguard import AsyncNeo4jDatabase, Neo4jDatabase, Policy, guard
from cypherguard.cli.main import main
from cypherguard.database import QueryFailed
from cypherguard.database.value_checks import probing
from cypherguard.rules import Rule
from tests.docs import run_page

PLACED = "MATCH (c:Customer)-[:PLACED]->(o:Order)"
LARGE = "MATCH (o:Order) WHERE o.total > 1000 RETURN o.id LIMIT 5"


def told(result):
    return [(each.code, result.cypher[each.span.start : each.span.end]) for each in result.warnings]


@pytest.mark.parametrize(
    ("query", "place", "said"),
    [
        (LARGE, "o.total > 1000", "`o.total` runs from 24 to 239"),
        (f"{PLACED} WHERE c.active AND 1000 < o.total RETURN count(o)", "1000 < o.total", "from 24 to 204"),
        (
            "MATCH (c:Customer {name: 'Zed Nobody'})-[:PLACED]->(o) RETURN o.id",
            "name: 'Zed Nobody'",
            "No `Customer` has",
        ),
        ("MATCH (c:Customer {id: 5})-[:PLACED]->(o) RETURN o.id", "-[:PLACED]->", "The hop"),
        (
            "MATCH (:Customer {id: 4})-[:PLACED]->({status: 'shipped'}) RETURN 1",
            "status: 'shipped'",
            "always 'pending'",
        ),
        ("MATCH (o:Order WHERE o.id = 7)<-[:PLACED]-(c) RETURN c.id", "o.id = 7", "from 101 to 107"),
        (f"{PLACED} WITH c, count(o) AS n WHERE n > 5 RETURN c.name", "n > 5", "`n` runs from 1 to 3"),
        (f"{PLACED} WHERE o.total < 0 WITH count(o) AS n WHERE n > 0 RETURN n", "o.total < 0", "leaves no rows"),
        (
            "MATCH (o:Order {id: 103}) WHERE o.shippedOn > date('2020-01-01') RETURN 1",
            "o.shippedOn > date('2020-01-01')",
            "always null",
        ),
        ("MATCH (c:Customer {id: 3}) UNWIND c.tags AS tag RETURN tag", "UNWIND c.tags AS tag", "always empty"),
        ("MATCH (c:Customer) RETURN c.id SKIP 50", "50", "SKIP passes over"),
        ("RETURN COUNT { (o:Order WHERE o.total < 0) } AS n", "o.total < 0", "leaves no rows"),
        (
            "MATCH p = shortestPath((a:Customer {id: 1})-[:KNOWS*..3]-(:Customer {id: 6})) RETURN p",
            "p = shortestPath((a:Customer {id: 1})-[:KNOWS*..3]-(:Customer {id: 6}))",
            "finds nothing",
        ),
        (
            "CYPHER 25 MATCH (o:Order) LET twice = 2 * o.total FILTER twice > 999 RETURN o.id",
            "twice > 999",
            "48 to 478",
        ),
    ],
)
def test_the_first_part_that_leaves_nothing_is_named(db, query, place, said):
    result = db.fetch(query)
    assert told(result) == [("empty-result", place)]
    assert said in result.feedback()


def test_each_branch_of_a_union_is_explained(db):
    result = db.fetch("MATCH (o:Order {id: 1}) RETURN o.id AS id UNION MATCH (c:Customer {id: 9}) RETURN c.id AS id")
    assert told(result) == [("empty-result", "id: 1"), ("empty-result", "id: 9")]


@pytest.mark.parametrize(
    "query", ["RETURN 0 AS n", "MATCH (c:Customer {id: 5}) OPTIONAL MATCH (c)-[:PLACED]->(o) RETURN count(o)"]
)
def test_a_zero_from_rows_that_exist_draws_nothing(db, query):
    assert db.fetch(query).warnings == ()


@pytest.mark.parametrize(("hop", "found"), [("", ["nulls-first"]), ("<-[:REVIEWED]-()", [])])
def test_nulls_first_is_said_only_if_the_rows_do_not_disprove_it(db, hop, found):
    result = db.fetch(f"MATCH (p:Product){hop} RETURN p.title, p.rating AS rating ORDER BY rating DESC LIMIT 2")
    assert [each.code for each in result.warnings] == found


def test_a_cause_that_a_rule_has_named_is_not_named_again(db):
    result = db.fetch("MATCH (o:Order) WHERE o.id = '101' RETURN count(o) AS n")
    assert (result.rows, told(result)) == ([{"n": 0}], [("impossible-comparison", "o.id = '101'")])


@pytest.mark.parametrize("count", [100, 7000])
@pytest.mark.parametrize(
    "test", ["= 'Science Fictoin'", "= 'science fiction'", "IN ['x', 'Sience Fiction']", "CONTAINS 'fiction'"]
)
def test_a_near_miss_is_found_among_many_values(neo4j_5, count, test):
    neo4j_5.reset()
    neo4j_5.run("UNWIND range(1, $count) AS i CREATE (:Genre {name: 'genre ' + i})", count=count)
    neo4j_5.run("CREATE (:Genre {name: 'Science Fiction'})")
    db = Neo4jDatabase(driver=neo4j_5.driver, check_values=True)
    [found] = db.fetch(f"MATCH (g:Genre) WHERE g.name {test} RETURN g.name LIMIT 5").warnings
    assert (found.code, "There is 'Science Fiction'." in found.hint, bool(found.fix)) == (
        "near-miss",
        True,
        test[0] != "C",
    )


def test_probes_are_few_and_past_their_budget_the_result_is_plain(shop, sent, monkeypatch):
    db = Neo4jDatabase(driver=shop.driver, check_values=True)
    query = " UNION ".join(f"MATCH (o:Order) WHERE o.total > {at}000 RETURN o.id AS id LIMIT 1" for at in range(1, 20))
    assert 0 < len(db.fetch(query).warnings) < 19
    assert len([text for text in sent if " AS found " in text and "EXPLAIN" not in text]) <= probing.MOST_PROBES
    monkeypatch.setattr(probing, "MOST_SECONDS", -1)
    assert db.fetch(LARGE).warnings == ()


def test_probes_and_profiles_pass_the_gate(shop, sent):
    class NoAggregates(Rule):
        name = "no-aggregates"

        def visit_CountStar(self, node, context):
            context.error(node, "no-count", "No count(*).")

    db = Neo4jDatabase(driver=shop.driver, schema="live", check_values=True, rules=[NoAggregates()])
    [found] = db.fetch(LARGE).warnings
    counting = {text for text in sent if "count(*)" in text}
    counting.discard("MATCH (:Order) RETURN count(*) AS total")  # a statistic of the plan rule
    assert (found.code, found.hint, counting) == ("empty-result", None, set())


def test_without_check_values_nothing_more_is_sent(shop, sent):
    assert Neo4jDatabase(driver=shop.driver).fetch(LARGE).warnings == ()
    assert all(text.endswith(LARGE) or text.startswith("EXPLAIN") for text in sent)


def test_a_failure_comes_with_the_warning_that_explains_it(db):
    with pytest.raises(QueryFailed, match=r"is STRING, so it has no \.year"):
        db.fetch("MATCH (c:Customer) RETURN c.createdAt.year")


def test_the_async_client(shop):
    async def fetch():
        async with AsyncNeo4jDatabase(shop.uri, shop.user, shop.password, "live", check_values=True) as db:
            return await db.fetch(LARGE)

    assert told(asyncio.run(fetch())) == [("empty-result", "o.total > 1000")]


def test_guard_logs_each_warning_once(shop, caplog):
    driver = guard(shop.driver, "live", Policy(), check_values=True)
    with caplog.at_level(logging.WARNING, "cypherguard"):
        assert [driver.execute_query(LARGE).records for _ in range(2)] == [[], []]
    assert ["runs from 24 to 239" in record.getMessage() for record in caplog.records] == [True]


def test_the_commands(shop, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in shop.environment.items():
        monkeypatch.setenv(name, value)

    def says_why(*words):
        assert main([words[0], LARGE, *words[1:]]) == 0
        return "runs from 24 to 239" in "".join(capsys.readouterr())

    assert says_why("run") and says_why("explain", "--why")
    assert not says_why("run", "--no-check-values") and not says_why("explain")


def test_the_manual(shop, monkeypatch):
    """It is docs/answers.md."""
    for name, value in shop.environment.items():
        monkeypatch.setenv(name, value)
    assert run_page("docs/answers.md")["result"].rows == []
