"""Servers that the tests cannot start, played from their documented answers: Neo4j 4.4, Enterprise, a huge graph."""

import contextlib
import socket
import threading
from types import SimpleNamespace

import neo4j
import pytest

from cypherguard import Neo4jDatabase, guard
from cypherguard.database import DatabaseUnavailable, QueryFailed
from cypherguard.database.inspection import doctor

ONE = "RETURN 1 AS one LIMIT 1"


def test_a_server_that_is_too_old_is_named_as_the_cause():
    def serve(listener):
        """Agree on Bolt 4.4, and answer SUCCESS to each message."""
        success = b"\xb1\x70\xa1\x86server\x8bNeo4j/4.4.0"
        with contextlib.suppress(OSError), listener.accept()[0] as client:
            client.recv(20)
            client.sendall(b"\x00\x00\x04\x04")
            while client.recv(65536):
                client.sendall(len(success).to_bytes(2, "big") + success + b"\x00\x00")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        with neo4j.GraphDatabase.driver(f"bolt://127.0.0.1:{listener.getsockname()[1]}") as driver:
            for run in (Neo4jDatabase(driver=driver).execute, guard(driver).execute_query):
                with pytest.raises(DatabaseUnavailable, match=r"too old.*5\.7 or later"):
                    run(ONE)


def test_a_scan_that_times_out_is_not_blamed_on_the_query(people, monkeypatch):
    run = neo4j.Session.run

    def on_a_huge_graph(session, query, *rest):
        endless = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)"
        return run(session, neo4j.Query(endless, timeout=query.timeout) if "keys(n)" in query.text else query, *rest)

    monkeypatch.setattr(neo4j.Session, "run", on_a_huge_graph)
    options = {"schema": "live", "schema_timeout": 0.01}
    for execute in (
        Neo4jDatabase(driver=people.driver, **options).execute,
        guard(people.driver, **options).execute_query,
    ):
        with pytest.raises(DatabaseUnavailable, match=r"longer than schema_timeout.*not at fault"):
            execute(ONE)


def checks_of(version, actions):
    steps = doctor.server_checks(1)
    request = next(steps)
    try:
        while True:
            if request.text.startswith("CREATE"):
                request = steps.throw(QueryFailed("Not allowed.", "Neo.ClientError.Security.Forbidden"))
                continue
            rows = [{"versions": [version], "edition": "enterprise"}] if "components" in request.text else []
            rows += [{"access": "GRANTED", "action": each} for each in actions if "PRIVILEGES" in request.text]
            request = steps.send(SimpleNamespace(rows=rows))
    except StopIteration as done:
        return {check.name: check for check in done.value}


READER = ["access", "execute", "load", "match", "show_constraint", "show_index"]


@pytest.mark.parametrize(
    "action", ["execute_boosted", "execute_admin", "assign_role", "dbms_actions", "impersonate", "set_property"]
)
def test_doctor_warns_of_a_right_that_leads_to_a_write(action):
    assert checks_of("5.26.0", READER)["write access"].status == "ok"
    found = checks_of("5.26.0", [*READER, action])["write access"]
    assert (found.status, action in found.message) == ("warning", True)


@pytest.mark.parametrize(("version", "warns"), [("5.9.0", True), ("5.27-aura", False), ("2026.08.1", False)])
def test_doctor_warns_of_an_untested_version(version, warns):
    assert ("version" in checks_of(version, READER)) == warns
