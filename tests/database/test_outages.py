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
from tests.outside import unavailable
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
    scans, run = [], neo4j.Session.run

    def watched(session, query, *rest, **options):
        scans.extend([query] if "db.labels" in str(query) else [])
        return run(session, query, *rest, **options)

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
