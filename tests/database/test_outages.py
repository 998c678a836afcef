"""What happens when the server or the connection fails. These tests have a server of their own, with a password."""

import contextlib
import json
import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import neo4j
import pytest

from cypherguard import Policy, guard
from cypherguard.cli.main import main
from cypherguard.database import AuthenticationFailed, DatabaseUnavailable, OutcomeUnknown, QueryFailed
from cypherguard.database.bolt.messages import Tag
from tests.outside import unavailable
from tests.proxy.running import Client, ProxyProcess, connections, eventually, names, pull, run
from tests.servers.neo4j import MissingProgram, Server

pytestmark = pytest.mark.server

ONE = "RETURN 1 AS one LIMIT 1"
LAX = {"require_limit": False, "max_estimated_rows": 10**15, "timeout": 120}
COMMIT = b"\x00\x02\xb0\x12\x00\x00"  # the Bolt message, as one chunk


@pytest.fixture(scope="module")
def server():
    try:
        own = Server(password="correct horse", settings={"db.memory.transaction.total.max": "16m"})
    except MissingProgram as error:
        unavailable(str(error))
    with contextlib.closing(own):
        yield own.start()


def test_a_wrong_password_has_its_own_error_and_is_shown_nowhere(server, connect, tmp_path):
    db = connect(SimpleNamespace(uri=server.uri, user="neo4j", password="hunter2"), {"log": tmp_path / "log"})
    with pytest.raises(AuthenticationFailed, match="wrong user name or password") as failure:
        db.execute(ONE)
    assert json.loads(logged := (tmp_path / "log").read_text())["error"] == "AuthenticationFailed"
    assert "hunter2" not in f"{failure.value!r} {failure.value.__cause__!r} {vars(db)} {logged}"


def test_users_with_the_same_roles_share_one_schema_scan(server, monkeypatch):
    scans, original = [], neo4j.Session.run

    def watched(session, query, *rest, **options):
        scans.extend([query] if "db.labels" in str(query) else [])
        return original(session, query, *rest, **options)

    monkeypatch.setattr(neo4j.Session, "run", watched)
    guarded = guard(server.driver, schema="live")
    for user in ("ann", "bob"):
        server.run(f"CREATE USER {user} SET PASSWORD 'long enough' CHANGE NOT REQUIRED")
        assert guarded.execute_query(ONE, auth_=(user, "long enough")).records
    assert len(scans) == 1
    with pytest.raises(neo4j.exceptions.AuthError):  # and not a refusal, whose hint would show the schema
        guarded.execute_query("MATCH (n:Absent) RETURN n LIMIT 1", auth_=("ann", "wrong"))


def test_a_query_that_runs_out_of_memory_is_not_repeated(server, connect, caplog):
    hungry = "UNWIND range(1, 10000000) AS i WITH collect(toString(i)) AS texts RETURN texts[0]"
    with pytest.raises(QueryFailed, match="out of memory") as failure:
        connect(server, **LAX).execute(hungry)
    assert not failure.value.retryable
    with pytest.raises(QueryFailed, match="out of memory"):
        guard(server.driver, policy=Policy(**LAX)).execute_query(hungry)
    assert "retried" not in caplog.text


def test_a_write_is_not_repeated_when_its_answer_is_lost(server, connect):
    def relay(listener):
        """Pass one connection on, and drop it once the server has answered a COMMIT."""
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", server.port)) as upstream:
            while True:
                for ready in select.select([client, upstream], [], [])[0]:
                    (upstream if ready is client else client).sendall(data := ready.recv(65536))
                    if not data or (ready is client and COMMIT in data):
                        return upstream.recv(65536)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        uri = f"bolt://127.0.0.1:{listener.getsockname()[1]}"
        db = connect(SimpleNamespace(uri=uri, user=server.user, password=server.password), read_only=False)
        with pytest.raises(OutcomeUnknown):
            db.execute("CREATE (:Once)")
    assert server.run("MATCH (n:Once) RETURN count(n) AS n") == [{"n": 1}]


@pytest.mark.parametrize("version", [(4, 4), (5, 8)], ids=str)
def test_the_server_checks_the_password_of_a_proxy_s_client(server, tmp_path, version):
    with ProxyProcess(server.uri, tmp_path) as proxy:
        with Client(proxy.port, version, password="hunter2") as stranger:
            assert "Neo.ClientError.Security.Unauthorized" in str(stranger.greeting)
            assert stranger.receive()[0] == "CLOSED"
        with Client(proxy.port, version, password=server.password) as client:
            assert names(client.exchange(run(ONE), pull())) == "SUCCESS RECORD SUCCESS"
    assert "hunter2" not in proxy.output


def test_a_crash_behind_the_proxy_commits_nothing_and_leaves_no_connection(server, tmp_path):
    write = run("UNWIND [1, 2] AS i CREATE (:Lost) RETURN i")
    with (
        ProxyProcess(server.uri, tmp_path, "--preset", "application", "--max-connections", 2) as proxy,
        Client(proxy.port, password=server.password) as explicit,
        Client(proxy.port, password=server.password) as automatic,
    ):
        assert names(explicit.exchange((Tag.BEGIN, {}), write, pull())).endswith("RECORD SUCCESS")
        assert automatic.exchange(write, pull(1))[-1][1]["has_more"]
        server.kill()
        server.start()
        # Neither goes on in a new connection, where the rest of its transaction would be committed alone.
        assert names(explicit.exchange(write, pull(), (Tag.COMMIT,))).endswith("CLOSED")
        assert names(automatic.exchange(pull())) == "CLOSED"
        with Client(proxy.port, password=server.password) as one, Client(proxy.port, password=server.password) as two:
            for client in (one, two):  # both places are free again
                assert client.exchange(run("MATCH (n:Lost) RETURN count(n)"), pull())[1] == ("RECORD", [0])
        eventually(lambda: connections(server) == 0)


def test_a_crash_in_mid_query_and_a_restart(server, connect, monkeypatch, capsys):
    db, idle = connect(server, **LAX), connect(server)
    assert idle.execute(ONE)
    schema = db.load_schema()
    endless = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(db.execute, endless)
        while not (running.done() or {"currentQuery": endless} in server.run("SHOW TRANSACTIONS YIELD currentQuery")):
            time.sleep(0.05)
        server.kill()
        with pytest.raises(DatabaseUnavailable, match="Neo4j is unavailable"):
            running.result()
    with pytest.raises(DatabaseUnavailable, match="server is running"):
        db.execute(ONE)
    assert db.load_schema(refresh=True) is schema

    server.add_setting("server.databases.default_to_read_only", "true")
    server.add_setting("db.transaction.timeout", "30s")
    server.add_setting("db.memory.transaction.max", "8m")
    server.start()
    assert db.execute(ONE) == idle.execute(ONE) == [{"one": 1}]

    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    assert main(["doctor", "--strict"]) == 0
    assert "cannot write" in capsys.readouterr().out
