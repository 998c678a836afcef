"""Statistics and schemas are computed once for all callers, and never stand in a query's way."""

import asyncio
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from cypherguard import AsyncNeo4jDatabase
from cypherguard.database import QueryTimeout
from cypherguard.database.transport.sending import Transport

BURST = 12


def friends(number):
    """Each number gives another text, so that no verdict is shared."""
    return f"MATCH (:Person {{id: {number}}})-[:KNOWS]->(f) RETURN f.id AS id LIMIT 1"


def is_own(text):
    return "f.id AS id" not in text


def assert_asked_once(sent):
    own = Counter(filter(is_own, sent))
    assert any("rand()" in text for text in own)
    assert set(own.values()) == {1}


def test_threads_share_one_schema_and_one_sample(people, connect, sent):
    db = connect(people, {"schema": "live"})
    with ThreadPoolExecutor(BURST) as pool:
        answers = list(pool.map(db.execute, map(friends, range(BURST))))
    assert answers == [[{"id": number + 1}] for number in range(BURST)]
    assert_asked_once(sent)


def test_tasks_share_them_too_though_the_first_is_cancelled(people, sent):
    async def burst():
        async with AsyncNeo4jDatabase(people.uri, people.user, people.password, schema="live") as db:
            await asyncio.gather(*(db.execute(friends(number)) for number in range(BURST)))
        assert_asked_once(sent)
        async with AsyncNeo4jDatabase(people.uri, people.user, people.password, schema="live") as db:
            first, *others = [asyncio.create_task(db.execute(friends(number))) for number in range(3)]
            await asyncio.sleep(0)
            first.cancel()
            return await asyncio.gather(*others)

    assert asyncio.run(burst()) == [[{"id": 2}], [{"id": 3}]]


@pytest.fixture
def clock(monkeypatch):
    """Its item is how many seconds ahead the process's clock is."""
    ahead, now = [0], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: now() + ahead[0])
    return ahead


def test_what_has_expired_is_refreshed_in_the_background(people, connect, monkeypatch, clock):
    db = connect(people, {"schema": "live", "plan_ttl": 30, "schema_ttl": 300})
    db.execute(friends(1))
    refreshed, answered, send = [], threading.Event(), Transport.send

    def held_back(transport, request):
        if is_own(request.text):
            assert answered.wait(30), "the query waited for a refresh"
            refreshed.append(request.text)
        return send(transport, request)

    monkeypatch.setattr(Transport, "send", held_back)
    before, clock[0] = db.schema, 310
    assert db.execute(friends(2)) == [{"id": 3}]
    answered.set()
    for thread in threading.enumerate():
        if thread.name == "cypherguard-refresh":
            thread.join()
    assert any("rand()" in text for text in refreshed)
    assert db.schema is not before


def test_a_count_that_times_out_is_remembered_and_fails_no_query(people, connect, monkeypatch, caplog):
    attempts, send = [], Transport.send

    def slow_to_count(transport, request):
        if "count(*) AS total" in request.text:
            attempts.append(request.text)
            raise QueryTimeout("too slow")
        return send(transport, request)

    monkeypatch.setattr(Transport, "send", slow_to_count)
    db = connect(people)
    assert [db.execute(friends(number)) for number in (1, 2)] == [[{"id": 2}], [{"id": 3}]]
    assert len(attempts) == 1
    assert "could not be counted" in caplog.text
