"""The proxy as a Bolt server, message by message."""

import asyncio
from unittest.mock import Mock

import pytest

from cypherguard.database.bolt.framing import framed
from cypherguard.database.bolt.messages import Tag
from cypherguard.database.bolt.packstream import Structure
from cypherguard.database.proxy.channel import Channel
from tests.proxy.conftest import ENDLESS_TEXT
from tests.proxy.running import Client, connections, eventually, names, pull, run, transactions

BEGIN, COMMIT, ROLLBACK, RESET = (Tag.BEGIN, {}), (Tag.COMMIT,), (Tag.ROLLBACK,), (Tag.RESET,)
ONE, THREE, NOTE = run("RETURN 1 LIMIT 1"), run("UNWIND [1, 2, 3] AS x RETURN x LIMIT 3"), run("CREATE (:Note)")
ENDLESS = run(ENDLESS_TEXT)


def notes(server):
    return server.run("MATCH (n:Note) RETURN count(n) AS n")[0]["n"]


def code(answer):
    return answer[1].get("neo4j_code") or answer[1]["code"]


@pytest.mark.parametrize("version", [(4, 4), (5, 0), (5, 1), (5, 4), (5, 6), (5, 7), (5, 8), (6, 0), (6, 1)], ids=str)
def test_each_version_reads_is_refused_and_goes_on(proxy, version):
    with Client(proxy.port, version) as client:
        answers = client.exchange(NOTE, pull(), ONE, pull())
        assert names(answers) == "FAILURE IGNORED IGNORED IGNORED"
        assert answers[0][1]["neo4j_code" if version >= (5, 7) else "code"].endswith(".CypherGuard.QueryRejected")
        assert names(client.exchange(RESET, BEGIN, ONE, pull(), COMMIT)) == "SUCCESS " * 3 + "RECORD SUCCESS SUCCESS"
        summary = client.exchange(run("MATCH (a:Person {id: 1})-[:KNOWS*]->(b) RETURN b.id LIMIT 1"), pull())[-1][1]
        assert "CypherGuard.unbounded-path" in str(summary["statuses" if version >= (5, 6) else "notifications"])


@pytest.mark.parametrize("user", ["neo4j", "limited", "watched"])
def test_every_value_arrives_byte_for_byte(proxy, people, user):
    text = """RETURN date('+999999-01-01'), datetime('2020-10-25T02:30+01:00[Europe/Berlin]'), 0.0 / 0.0, -0.0,
        duration('P1Y-2DT0.000000001S'), point({x: 1, y: 2, z: 3}), time('12:00+05:30'), $given LIMIT 1"""
    given = [b"\0\xff", "😀" * 40_000, -(2**63), 1e308, {"": None}, Structure(0x44, [-(10**8)]), True]
    records = []
    for port in (proxy.port, int(people.uri.rpartition(":")[2])):
        with Client(port, user=user) as client:
            client.send(run(text, {"given": given}), pull())
            assert client.receive()[0] == "SUCCESS"
            records.append(client.receive_bytes())
    assert records[0] == records[1] and len(records[0]) > 160_000


def test_results_of_one_transaction_interleave(proxy):
    with Client(proxy.port) as client:
        _, (_, first), _ = client.exchange(BEGIN, THREE, THREE)
        answers = client.exchange(pull(2, qid=first["qid"]), pull(1), pull(qid=first["qid"]), (Tag.DISCARD, {"n": -1}))
        assert [fields for name, fields in answers if name == "RECORD"] == [[1], [2], [1], [3]]
        assert "bookmark" in client.exchange(COMMIT)[0][1]


def test_a_write_outside_a_transaction_gives_a_bookmark_that_the_server_checks(proxy, people):
    with Client(proxy.port, user="writer") as client:
        (_, header), (_, summary) = client.exchange(NOTE, pull())
        assert "qid" not in header and summary["stats"]["nodes-created"] == notes(people) == 1
        assert names(client.exchange(run("RETURN 1", bookmarks=[summary["bookmark"]]), pull())).startswith("SUCCESS")
        assert "Bookmark" in code(client.exchange(run("RETURN 1", bookmarks=["nonsense"]), pull())[0])


@pytest.mark.parametrize("ending", [pull(), (Tag.DISCARD, {"n": -1})], ids=["pull", "discard"])
def test_the_cap_on_changes_covers_the_whole_transaction(proxy, people, ending):
    with Client(proxy.port, user="bounded") as client:
        answers = client.exchange(BEGIN, NOTE, ending, NOTE, ending, COMMIT)
        assert names(answers) == "SUCCESS " * 4 + "FAILURE IGNORED" and code(answers[4]).endswith(".TooManyChanges")
        answers = client.exchange(RESET, run("CREATE (:Note), (:Note)"), ending)
        assert code(answers[-1]).endswith(".TooManyChanges") and notes(people) == 0
        assert names(client.exchange(RESET, NOTE, ending)) == "SUCCESS SUCCESS SUCCESS" and notes(people) == 1


@pytest.mark.parametrize("explicit", [False, True])
@pytest.mark.parametrize("returned", ["i", "reduce(s = '', x IN range(1, 9) | s + $text)"], ids=["rows", "bytes"])
def test_a_write_whose_result_passes_a_cap_is_rolled_back(proxy, people, explicit, returned):
    write = run(f"UNWIND range(1, 6) AS i CREATE (:Note) RETURN {returned}", {"text": "x" * 500})
    with Client(proxy.port, user="writer") as client:
        answers = client.exchange(*[BEGIN] * explicit, write, pull(), *[COMMIT] * explicit)
        assert code(answers[-1 - explicit]) == "Neo.ClientError.CypherGuard.ResultTooLarge"
        assert names(answers).count("RECORD") == (5 if returned == "i" else 2)
        assert (notes(people), transactions(people)) == (0, 0)


def test_the_cap_on_rows_holds_across_pulls(proxy):
    with Client(proxy.port, user="writer") as client:
        answers = client.exchange(run("UNWIND range(1, 9) AS i RETURN i"), pull(3), pull(3), pull(3))
        assert names(answers) == "SUCCESS RECORD RECORD RECORD SUCCESS RECORD RECORD FAILURE IGNORED"


@pytest.mark.parametrize("ending", [[ROLLBACK], [RESET], [run("RETURN nope"), pull(), COMMIT], [NOTE, COMMIT]], ids=str)
def test_only_a_sound_commit_commits(proxy, people, ending):
    with Client(proxy.port, user="writer") as client:
        assert names(client.exchange(BEGIN, NOTE, pull())) == "SUCCESS SUCCESS SUCCESS"
        client.exchange(*ending)
        eventually(lambda: transactions(people) == 0)
    assert notes(people) == 0


def test_a_query_after_a_failed_begin_does_not_run_by_itself(proxy, people):
    with Client(proxy.port, user="watched") as client:
        answers = client.exchange((Tag.BEGIN, {"db": "absent"}), NOTE, pull())
        assert names(answers) == "FAILURE IGNORED IGNORED" and code(answers[0]).endswith("DatabaseNotFound")
    assert notes(people) == 0


def test_metadata_reaches_the_server_and_the_log(proxy, people):
    with Client(proxy.port) as client:
        client.exchange((Tag.BEGIN, {"mode": "w", "tx_metadata": {"request_id": "r-1"}}), ONE, pull())
        assert {"metaData": {"request_id": "r-1"}} in people.run("SHOW TRANSACTIONS YIELD metaData")
        assert (proxy.logged()[-1]["request_id"], proxy.logged()[-1]["user"]) == ("r-1", "neo4j")


@pytest.mark.parametrize("asked", [0, -1, 10**9])
def test_a_client_cannot_lengthen_the_timeout(proxy, asked):
    with Client(proxy.port, user="hasty") as client:
        assert "TransactionTimedOut" in str(client.exchange(run(ENDLESS_TEXT, tx_timeout=asked), pull()))


def test_reset_stops_a_running_query(proxy, people):
    with Client(proxy.port, user="watched") as client:
        client.send(ENDLESS, pull(), NOTE, pull())
        eventually(lambda: ENDLESS_TEXT in str(people.run("SHOW TRANSACTIONS YIELD currentQuery")))
        client.send(RESET)
        assert names(client.answers(5)).endswith("IGNORED IGNORED SUCCESS")
        assert names(client.exchange(ONE, pull())) == "SUCCESS RECORD SUCCESS"
    assert (notes(people), transactions(people)) == (0, 0)


def test_reading_goes_on_while_a_large_request_is_answered():
    """Or a RESET would wait for the query that it is to stop. A real socket seldom gives so much at once."""
    channel, transport = Channel(), Mock(asyncio.Transport)
    channel.connection_made(transport)
    channel.start_messages()
    channel.data_received(framed(bytes(200_000)))
    assert (transport.pause_reading.call_count, transport.resume_reading.call_count) == (1, 0)
    asyncio.run(channel.receive())
    assert transport.resume_reading.call_count == 1


@pytest.mark.parametrize("busy", [False, True])
def test_a_client_that_dies_commits_nothing_and_leaves_no_connection(proxy, people, busy):
    with Client(proxy.port, user="watched") as client:
        client.exchange(BEGIN, NOTE, pull())
        if busy:
            client.send(ENDLESS, pull(), COMMIT)
            eventually(lambda: ENDLESS_TEXT in str(people.run("SHOW TRANSACTIONS YIELD currentQuery")))
        assert connections(people) > 0
    eventually(lambda: connections(people) == transactions(people) == 0)
    assert notes(people) == 0


@pytest.mark.parametrize(
    "request_", [b"\xb1\x55\xa0", b"\xb0\x3f", (Tag.HELLO, {}), (Tag.LOGON, {}), COMMIT, pull()], ids=repr
)
def test_an_unknown_or_misplaced_message_ends_the_connection(proxy, request_):
    with Client(proxy.port) as client:
        answer = client.exchange(request_)[0]
        assert (code(answer), answer[1]["gql_status"]) == ("Neo.ClientError.Request.Invalid", "08N06")
        assert client.receive()[0] == "CLOSED"


def test_nothing_runs_before_the_login_or_after_the_logoff(proxy, people):
    with Client(proxy.port, user=None) as client:
        assert names(client.exchange(NOTE, pull())) == "FAILURE CLOSED"
    with Client(proxy.port, user="writer") as client:
        assert names(client.exchange((Tag.LOGOFF,), NOTE, pull())) == "SUCCESS FAILURE CLOSED"
    assert notes(people) == 0


def test_a_new_login_on_one_connection_changes_the_policy(proxy):
    with Client(proxy.port, user="writer") as client:
        login = Tag.LOGON, {"scheme": "basic", "principal": "neo4j", "credentials": "x"}
        assert names(client.exchange((Tag.LOGOFF,), login, NOTE, pull())) == "SUCCESS SUCCESS FAILURE IGNORED"


@pytest.mark.parametrize(
    "login", [{"scheme": "basic", "principal": "Writer"}, {"scheme": "none", "principal": "writer"}]
)
def test_a_user_who_is_not_listed_or_not_proved_gets_no_policy(proxy, login):
    with Client(proxy.port, user=None) as client:
        hello = Tag.HELLO, {"user_agent": "test/1", "bolt_agent": {"product": "test/1"}}
        answers = client.exchange(hello, (Tag.LOGON, login | {"credentials": "x"}), NOTE)
        assert names(answers) == "SUCCESS FAILURE CLOSED" and "no policy for the user" in answers[1][1]["message"]


def test_an_impersonation_that_the_server_refuses_gains_no_policy(proxy, people):
    with Client(proxy.port) as client:
        answer = client.exchange(run("CREATE (:Note)", imp_user="writer"), pull())[0]
        assert "mpersonation" in answer[1]["message"]
    assert notes(people) == 0


def test_the_server_is_named_nowhere(proxy, people):
    with Client(proxy.port) as client:
        table = client.exchange((Tag.ROUTE, {"address": "balancer.invalid:7687"}, [], {}))[0][1]["rt"]
        assert {each["role"]: each["addresses"] for each in table["servers"]} == {
            key: ["balancer.invalid:7687"] for key in ["READ", "WRITE", "ROUTE"]
        }
        assert table["db"] == "neo4j" and people.uri.removeprefix("bolt://") not in str(client.greeting)


def test_a_client_that_reads_nothing_stalls_only_itself(proxy):
    with Client(proxy.port, user="watched") as slow, Client(proxy.port) as other:
        slow.send(run("UNWIND range(1, 100000000) AS i RETURN $text", {"text": "x" * 1000}), pull())
        assert names([slow.receive(), slow.receive()]) == "SUCCESS RECORD"
        for _ in range(50):
            assert names(other.exchange(ONE, pull())) == "SUCCESS RECORD SUCCESS"


def test_a_short_query_overtakes_a_large_one(proxy):
    large = "RETURN " + " + ".join(f"size([{number}])" for number in range(6000)) + " AS x, nope"
    with Client(proxy.port) as first, Client(proxy.port) as second:
        second.exchange(ONE, pull())
        first.send(run(large), pull())
        for _ in range(3):
            second.exchange(ONE, pull())
        assert names(first.answers(2)) == "FAILURE IGNORED"
    assert proxy.logged()[-1]["query"] == large
