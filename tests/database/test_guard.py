import asyncio
import contextlib
import dataclasses
import inspect
import json

import neo4j
import pytest

from cypherguard import Policy, QueryRejected, ResultTooLarge, guard
from cypherguard.database import to_json_value
from cypherguard.database.guarded_driver import driver, results
from tests.outside import unavailable

NAME = "MATCH (p:Person {id: $id}) RETURN p.name AS name LIMIT 1"
WIPE = "MATCH (n) DETACH DELETE n"
RUINOUS = "MATCH (a:Person), (b:Person), (c:Person), (d:Person) RETURN sum(a.id + b.id + c.id + d.id)"


def by_execute_query(guarded, query, **parameters):
    return guarded.execute_query(query, parameters, result_transformer_=neo4j.Result.data)


def by_session(guarded, query, **parameters):
    with guarded.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        return session.run(neo4j.Query(query, timeout=0), **parameters).data()


def by_transaction(guarded, query, **parameters):
    with guarded.session() as session, session.begin_transaction() as transaction:
        return transaction.run(query, parameters).data()


def by_execute_read(guarded, query, **parameters):
    with guarded.session() as session:
        return session.execute_read(lambda transaction: transaction.run(query, parameters).data())


def by_execute_write(guarded, query, **parameters):
    with guarded.session() as session:
        return session.execute_write(lambda transaction, text: transaction.run(text, parameters).data(), query)


WRITING_ROUTES = [by_execute_query, by_session, by_transaction, by_execute_write]
every_route = pytest.mark.parametrize("route", [*WRITING_ROUTES, by_execute_read])


@every_route
def test_every_route_passes_the_gate(people, route):
    guarded = guard(people.driver)
    assert route(guarded, NAME, id=3) == [{"name": "person3"}]
    for query in (WIPE, RUINOUS):
        with pytest.raises(QueryRejected):
            route(guarded, query)


@every_route
def test_every_route_is_capped_and_timed(people, route):
    guarded = guard(people.driver, policy=Policy(require_limit=False, max_estimated_rows=10**15, timeout=0.5))
    with pytest.raises(ResultTooLarge):
        route(guarded, "UNWIND range(1, 10000000) AS i RETURN i")
    with pytest.raises(neo4j.exceptions.ClientError, match="TransactionTimedOut"):
        route(guarded, RUINOUS)


@every_route
@pytest.mark.parametrize("limit", ["", " LIMIT 200"])
def test_every_route_can_add_or_lower_a_limit(people, route, limit):
    query = "MATCH (p:Person) RETURN p.id AS id ORDER BY id" + limit
    with pytest.raises(QueryRejected):
        route(guard(people.driver), query)
    assert route(guard(people.driver, truncate=True), query) == [{"id": id} for id in range(100)]


@pytest.mark.parametrize(("matches", "is_cut"), [(100, False), (101, True)])
def test_a_summary_says_whether_the_result_was_cut(people, matches, is_cut):
    result = guard(people.driver, truncate=True).execute_query("MATCH (p:Person) WHERE p.id < $n RETURN p", n=matches)
    assert (len(result.records), result.summary.metadata.get("truncated", False)) == (100, is_cut)


def test_the_cap_on_rows_follows_max_limit_unless_it_is_set(people):
    query = "MATCH (p:Person) RETURN p.id LIMIT 200"
    for policy in Policy(max_limit=500), dataclasses.replace(Policy(), max_limit=500):
        assert len(by_session(guard(people.driver, policy=policy), query)) == 200
    with pytest.raises(ResultTooLarge):
        by_session(guard(people.driver, policy=Policy(max_limit=500, max_rows=100)), query)


@every_route
def test_even_a_trusted_query_cannot_write_under_a_read_only_policy(people, route):
    with pytest.raises(neo4j.exceptions.ClientError, match="AccessMode"):
        route(guard(people.driver, trusted=[WIPE]), WIPE)


@pytest.mark.parametrize("route", WRITING_ROUTES)
def test_a_permitted_write_commits_once(people, route):
    route(guard(people.driver, policy=Policy(read_only=False)), "CREATE (:Note {by: $by})", by=route.__name__)
    assert people.run("MATCH (n:Note {by: $by}) RETURN count(n) AS n", by=route.__name__) == [{"n": 1}]


@pytest.mark.parametrize("ending", ["with", "commit", "function"])
def test_a_write_whose_result_was_refused_is_not_committed_though_the_caller_goes_on(people, ending):
    def work(transaction):
        with contextlib.suppress(ResultTooLarge):
            transaction.run("UNWIND range(1, 200) AS i CREATE (:Undone) RETURN i")

    guarded = guard(people.driver, policy=Policy(read_only=False, require_limit=False))
    with pytest.raises(ResultTooLarge), guarded.session() as session:
        if ending == "function":
            session.execute_write(work)
        else:
            with session.begin_transaction() as transaction:
                work(transaction)
                if ending == "commit":
                    transaction.commit()
    assert people.run("MATCH (n:Undone) RETURN count(n) AS n") == [{"n": 0}]


def test_a_transaction_functions_own_error_comes_out_unchanged(people):
    with pytest.raises(StopIteration), guard(people.driver).session() as session:
        session.execute_read(lambda transaction: next(transaction.run(NAME, id=-1)))


def test_results_behave_as_the_drivers_do(people):
    query = "MATCH (a:Person)-[r]->(b) WHERE a.id < 4 RETURN a.id AS id, a, r, b ORDER BY id LIMIT 9"

    def observe(source):
        with source.session() as session:
            result = session.run(query)
            seen = [isinstance(result, neo4j.Result), list(result.keys()), result.peek(), next(result), result.fetch(1)]
            seen += len(result.graph().nodes), result.value("id"), result.single(), result.consume().query_type
            with pytest.raises(neo4j.exceptions.ResultConsumedError):
                result.values()
            with pytest.raises(neo4j.exceptions.ResultNotSingleError):
                session.run(query).single(strict=True)
        records, _, keys = source.execute_query(query)
        return [*seen, records, keys, source.execute_query(NAME, id=1, result_transformer_=neo4j.Result.single)]

    assert to_json_value(observe(guard(people.driver))) == to_json_value(observe(people.driver))


@pytest.mark.parametrize(
    "guarded_driver",
    [
        cls
        for module in (driver, results)
        for _, cls in inspect.getmembers(module, inspect.isclass)
        if cls.__module__ == module.__name__ and cls.__name__[0] != "_"
    ],
)
def test_no_public_method_is_left_to_the_drivers_own_class(guarded_driver):
    owners = {name: next(cls for cls in guarded_driver.__mro__ if name in vars(cls)) for name in dir(guarded_driver)}
    assert [name for name, cls in owners.items() if name[0] != "_" and cls.__module__.startswith("neo4j")] == []


def test_the_async_guarded_driver(people):
    async def name_of(transaction, number):
        return await (await transaction.run(NAME, id=number)).value()

    async def use():
        driver = neo4j.AsyncGraphDatabase.driver(people.uri, auth=(people.user, people.password))
        async with guard(driver) as guarded:
            assert isinstance(guarded, neo4j.AsyncDriver)
            await guarded.verify_connectivity()
            assert (await guarded.execute_query(NAME, id=1)).records[0]["name"] == "person1"
            async with guarded.session() as session:
                assert [record["name"] async for record in await session.run(NAME, id=2)] == ["person2"]
                assert await session.execute_read(name_of, 3) == await session.execute_write(name_of, 3) == ["person3"]
                async with await session.begin_transaction() as transaction:
                    assert await name_of(transaction, 4) == ["person4"]
                    for run in (guarded.execute_query, session.run, transaction.run):
                        with pytest.raises(QueryRejected):
                            await run(WIPE)
            writer = guard(driver, policy=Policy(read_only=False))
            async with writer.session() as session, await session.begin_transaction() as transaction:
                await transaction.run("CREATE (:Awaited)")
            await writer.execute_query("CREATE (:Awaited)")
            assert people.run("MATCH (n:Awaited) RETURN count(n) AS n") == [{"n": 2}]

    asyncio.run(use())


def test_under_neo4j_graphrag(people, tmp_path):
    try:
        from neo4j_graphrag.llm import LLMInterface, LLMResponse
        from neo4j_graphrag.retrievers import Text2CypherRetriever
    except ImportError:
        unavailable("neo4j-graphrag is not installed")

    class Scripted(LLMInterface):
        def invoke(self, *_, **__):
            return LLMResponse(content=self.reply)

        ainvoke = invoke

    model = Scripted("scripted")
    with pytest.raises(QueryRejected, match=r"dbms\.components"):
        Text2CypherRetriever(guard(people.driver), model, neo4j_schema="(:Person)")
    guarded = guard(people.driver, trusted=["CALL dbms.components()"], log=tmp_path / "log")
    retriever = Text2CypherRetriever(guarded, model, neo4j_schema="(:Person)")
    model.reply = "MATCH (p:Person {id: 5}) RETURN p.name AS name LIMIT 1"
    assert retriever.get_search_results("Who is 5?").records[0]["name"] == "person5"
    for model.reply in (WIPE, RUINOUS):
        with pytest.raises(QueryRejected):
            retriever.get_search_results("Anything")
    verdicts = [json.loads(line)["verdict"] for line in (tmp_path / "log").read_text().splitlines()]
    assert verdicts == ["trusted", "ran", "ran", "refused", "refused"]
    assert people.run("MATCH (p:Person) RETURN count(p) AS n") == [{"n": 300}]
