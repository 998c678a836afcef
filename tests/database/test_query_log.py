import contextlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest

from cypherguard import QueryRejected, guard
from cypherguard.cli.main import main
from cypherguard.database import QueryFailed, QueryLog

NAME = "MATCH (p:Person {name: $name}) RETURN p.id LIMIT 1"
# As the first release wrote it. Every later one must read it.
FORMAT_1 = (
    '{"version": 1, "time": "2026-01-02T03:04:05.678+00:00", "database": null, "verdict": "refused", '
    '"query": "MATCH (n)\\nRETURN n \\u001b[2J", "parameter_names": [], "codes": ["missing-limit"], '
    '"estimated_rows": null, '
    '"work": null, "rows": null, "truncated": false, "milliseconds": 0.4, "error": null, "error_code": null}\n'
)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "queries.jsonl"


def entries(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_every_outcome_is_logged_without_parameter_values(people, connect, log):
    db = connect(people, {"log": log})
    db.execute(NAME, {"name": "person1"})
    with pytest.raises(QueryRejected):
        db.execute("MATCH (n) RETURN n")
    with pytest.raises(QueryFailed, match="person1"):
        db.execute("RETURN date($name) LIMIT 1", {"name": "person1"})
    with pytest.raises(QueryRejected):
        db.execute("CREATE USER eve SET PASSWORD 'person1'")
    ran, refused, failed, _ = entries(log)
    assert (ran["version"], ran["verdict"], ran["query"], ran["rows"]) == (1, "ran", NAME, 1)
    assert (ran["parameter_names"], ran["work"]) == (["name"], 300)
    assert (refused["verdict"], refused["codes"]) == ("refused", ["missing-limit"])
    assert (failed["verdict"], failed["error"]) == ("failed", "QueryFailed")
    assert "person1" not in log.read_text()


def test_parameter_values_are_logged_when_asked_for(people, connect, log):
    connect(people, {"log": QueryLog(log, parameters=True)}).execute(NAME, {"name": "Zoë"})
    assert entries(log)[0]["parameters"] == {"name": "Zoë"}


@pytest.mark.parametrize(
    "text",
    [
        "CREATE USER u SET PASSWORD 'hunter2' oops",
        "CREATE USER u SET \\u0050ASSWORD 'hunter2'",
        "create  user u identified by 'hunter2'",
        "RETURN 1; ALTER CURRENT USER SET PASSWORD FROM 'a' TO 'hunter2'",
        "CREATE ALIAS a FOR DATABASE b AT 'neo4j+s://host' USER u PASSWORD 'hunter2",
    ],
)
def test_no_password_is_logged_however_its_command_is_written(people, connect, log, text):
    db = connect(people, {"log": QueryLog(log, parameters=True)})
    for query in (text, "MATCH (u:User) RETURN u.password", "MATCH (user:User) oops"):
        with pytest.raises(QueryRejected):
            db.execute(query, {"old": "hunter2"} if query == text else None)
    assert "hunter2" not in log.read_text()
    assert [entry["query"][:5] for entry in entries(log)] == ["// wi", "MATCH", "MATCH"]


def test_a_trusted_command_keeps_its_password_out_of_the_log_too(people, log):
    text = "CREATE USER u SET PASSWORD 'hunter2-hunter2'"
    with pytest.raises(neo4j.exceptions.ClientError):
        guard(people.driver, trusted=[text], log=log).execute_query(text)
    assert "hunter2" not in log.read_text()


def test_a_short_write_is_reported_and_spares_the_next_line(people, connect, log, caplog):
    resource = pytest.importorskip("resource")
    db, usual = connect(people, {"log": log}), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, usual[1]))
    try:
        db.execute(NAME, {"name": "x"})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    db.execute(NAME, {"name": "x"})
    cut, whole = log.read_text().splitlines()
    assert (len(cut), json.loads(whole)["verdict"], "was lost" in caplog.text) == (40, "ran", True)


def test_32_threads_lose_no_line(people, connect, log):
    db = connect(people, {"log": log, "schema": "live"}, timeout=60)

    def work(thread):
        for turn in range(10):
            with contextlib.suppress(QueryRejected):
                db.execute(f"{NAME if turn % 2 else 'MATCH (n) DELETE n'} // {thread} {turn}", {"name": "x"})

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(work, range(32)))
    logged = entries(log)
    assert len(logged) == len({entry["query"] for entry in logged}) == 320
    assert sum(entry["verdict"] == "ran" for entry in logged) == 160


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_summary_outlives_a_line_cut_short(log, capsys, encoding, newline):
    log.write_text(FORMAT_1 * 2 + FORMAT_1[:50], encoding=encoding, newline=newline)
    QueryLog(log)
    with log.open("a") as file:
        file.write(FORMAT_1)
    assert main(["log", str(log), "--format", "json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["verdicts"], json.loads(out)["codes"]) == ({"refused": 3}, {"missing-limit": 3})
    assert "1 damaged line" in err


def test_a_sample_is_safe_to_read_on_a_terminal(log, capsys):
    log.write_text(FORMAT_1 * 5)
    assert main(["log", str(log), "--sample", "2", "--code", "missing-limit"]) == 0
    assert capsys.readouterr().out.count("RETURN n \\x1b[2J") == 2
    assert main(["log", str(log), "--verdict", "ran"]) == 0
    assert capsys.readouterr().out == "No queries.\n"


@pytest.mark.parametrize(("content", "cause"), [('{"version": 2}', "later cypherguard"), ("a,b\n", "not a query log")])
def test_other_files_are_refused(log, capsys, content, cause):
    log.write_text(content)
    assert main(["log", str(log)]) == 2
    assert cause in capsys.readouterr().err


def test_reading_a_log_or_the_manual_does_not_import_the_driver():
    modules = "sys, cypherguard.cli.commands.log, cypherguard.database.plan.manual"
    assert subprocess.run([sys.executable, "-c", f"import {modules}; sys.exit('neo4j' in sys.modules)"]).returncode == 0
