"""The clients in the programs that hold them: event loops, forked workers and concurrent writers."""

import asyncio
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest

from cypherguard import AsyncNeo4jDatabase, DatabaseError, Neo4jDatabase, Policy, QueryRejected, guard
from cypherguard.database import QueryFailed, QueryLog

NAME = "MATCH (p:Person {id: $id}) RETURN p.name AS name LIMIT 1"


@pytest.mark.parametrize("client", ["database", "guard"])
def test_a_large_query_is_checked_off_the_event_loop(people, client):
    refused = f"MATCH (n) WHERE {' OR '.join(f'n.{client} = {i}' for i in range(200))} DELETE n"

    async def turns_of_the_loop():
        async with neo4j.AsyncGraphDatabase.driver(people.uri, auth=(people.user, people.password)) as driver:
            run = AsyncNeo4jDatabase(driver=driver).execute if client == "database" else guard(driver).execute_query
            task, turns = asyncio.ensure_future(run(refused)), 0
            while not task.done():
                turns += 1
                await asyncio.sleep(0)
            assert isinstance(task.exception(), QueryRejected)
            return turns

    assert asyncio.run(turns_of_the_loop()) > 1


def in_children(work):
    """What `work(number)` gives in each of three forked processes."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    children = [context.Process(target=lambda n=n: results.put(work(n)), daemon=True) for n in range(3)]
    for child in children:
        child.start()
    try:
        return [results.get(timeout=20) for _ in children]
    finally:
        for child in children:
            child.kill()
            child.join()


def test_a_database_that_was_used_before_a_fork_works_on_both_sides(people, connect):
    db = connect(people)
    view = db.with_options(policy=Policy(timeout=5))

    def work(number):
        with db:
            return all(view.execute(NAME, {"id": number}) == [{"name": f"person{number}"}] for _ in range(30))

    assert db.execute(NAME, {"id": 1})
    assert in_children(work) == [True] * 3
    assert db.execute(NAME, {"id": 7}) == [{"name": "person7"}]


@pytest.mark.parametrize("client", ["database", "guard"])
def test_a_given_driver_that_was_used_before_a_fork_is_an_error_in_the_child(people, client):
    run = Neo4jDatabase(driver=people.driver).execute if client == "database" else guard(people.driver).execute_query

    def work(_):
        with pytest.raises(DatabaseError, match="Create the driver after the fork"):
            run(NAME, {"id": 1})
        return True

    assert run(NAME, {"id": 1})
    assert in_children(work) == [True] * 3


@pytest.mark.parametrize("depth", [250, 1000])
def test_a_deeply_nested_value_is_an_ordinary_error(people, connect, tmp_path, depth):
    options = {"log": QueryLog(tmp_path / "log", parameters=True)}
    db, deep = connect(people, options, max_estimated_rows=10**12), []
    for _ in range(depth * 8):
        deep = [deep]
    built = f"RETURN reduce(x = {{}}, i IN range(1, {depth}) | {{a: [x]}}) AS deep LIMIT 1"
    for run in (db.execute, guard(people.driver, policy=db.policy, **options).execute_query):
        assert run(NAME, {"id": 1})
        for query, parameters in ((built, {}), (NAME, {"id": 1, "unused": deep}), (NAME, {"id": deep})):
            with pytest.raises((QueryFailed, QueryRejected), match="nested too deeply"):
                run(query, parameters)
        assert run(NAME, {"id": 1})


def test_a_read_only_view_waits_for_the_writes_before_it(people, connect, monkeypatch):
    db = connect(people, read_only=False)
    db.execute("CREATE (:Note)")
    awaited, session = [], neo4j.Driver.session

    def watched(driver, **config):
        awaited.append(config["bookmark_manager"].get_bookmarks())
        return session(driver, **config)

    monkeypatch.setattr(neo4j.Driver, "session", watched)
    db.with_options(policy=Policy()).execute(NAME, {"id": 1})
    assert awaited and all(awaited)


@pytest.mark.parametrize("access", [{}, {"hidden_labels": {"Case"}}])
def test_a_deadlock_is_retryable_and_a_fault_of_the_query_is_not(people, connect, access):
    db = connect(people, read_only=False, timeout=30, **access)
    touch = "MATCH (p:Person {id: $id}) SET p.seen = true"
    both = "MATCH (a:Person {id: 1}) SET a.seen = true WITH a MATCH (b:Person {id: 2}) SET b.seen = true"
    blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"
    with ThreadPoolExecutor() as pool, people.driver.session() as session, session.begin_transaction() as other:
        # The server ends the transaction that holds fewer locks.
        other.run("MATCH (p:Person) WHERE p.id > 1 SET p.seen = true").consume()
        ours = pool.submit(db.execute, both)
        while not (ours.done() or people.run(blocked)):
            threading.Event().wait(0.02)
        other.run(touch, id=1).consume()
        deadlock = ours.exception()
    assert (deadlock.code, deadlock.retryable) == ("Neo.TransientError.Transaction.DeadlockDetected", True)
    with pytest.raises(QueryFailed) as failure:
        db.execute("MATCH (p:Person {id: 0}) RETURN 1 / p.id LIMIT 1")
    assert (failure.value.retryable, failure.value.gql_status) == (False, "22012")
