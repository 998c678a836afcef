"""Observe mode, and what the log, a replay and OpenTelemetry then show."""

import asyncio
import json

import neo4j
import pytest

from cypherguard import Policy, QueryRejected, Scope, guard
from cypherguard.cli.main import main
from cypherguard.database.log.telemetry import telemetry
from cypherguard.database.plan.planner import Planner
from cypherguard.integrations.cypher_tools import write_tool
from cypherguard.tools import Toolbox
from tests.docs import fences
from tests.weights import needs

ONE = "MATCH (p:Person {id: 7}) RETURN p.name AS name LIMIT 1"
EVERYONE = "MATCH (p:Person) RETURN p.id"
PASSING_WRITE = "CREATE (n:Note) DELETE n"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def entries(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_a_database_runs_everything_and_logs_what_it_would_refuse(people, connect, log):
    db = connect(people, {"mode": "observe", "log": log}, max_rows=10)
    assert len(db.execute(EVERYONE)) == 300
    assert len(db.execute(EVERYONE + " LIMIT 20")) == 20
    db.fetch("CREATE (:Note)")
    assert people.run("MATCH (n:Note) DELETE n RETURN count(n) AS n") == [{"n": 1}]
    found = [(each["mode"], each["verdict"], each["rows"], each["over_cap"]) for each in entries(log)]
    assert found == [("observe", "refused", 300, False), ("observe", "ran", 20, True), ("observe", "refused", 0, False)]


def test_a_guarded_driver_gives_the_real_driver_s_results_and_errors(people, log):
    driver = guard(people.driver, mode="observe", log=log)
    assert driver.execute_query(PASSING_WRITE).summary.counters.nodes_created == 1
    with driver.session() as session:
        endless = session.run(neo4j.Query("UNWIND range(1, 1000000000) AS i RETURN i", {"request_id": "a"}))
        assert (type(endless), next(iter(endless))[0]) == (neo4j.Result, 1)
        endless.consume()
        session.execute_write(neo4j.unit_of_work({"request_id": "b"})(lambda tx: tx.run(PASSING_WRITE).consume()))
        with pytest.raises(neo4j.exceptions.CypherSyntaxError), session.begin_transaction({"request_id": "c"}) as tx:
            tx.run("RETRUN 1")
    assert [(each["verdict"], each["request_id"]) for each in entries(log)] == [
        ("refused", id) for id in (None, *"abc")
    ]


def test_an_async_guarded_driver_observes_too(people, log):
    async def observed():
        async with guard(neo4j.AsyncGraphDatabase.driver(people.uri), mode="observe", log=log) as driver:
            async with driver.session() as session:
                streamed = await (await session.run(EVERYONE)).values()
            return len(streamed), len((await driver.execute_query(EVERYONE)).records)

    assert asyncio.run(observed()) == (300, 300)
    assert [each["codes"] for each in entries(log)] == [["missing-limit"]] * 2


def test_a_fault_in_the_gate_fails_no_observed_query(people, connect, log, monkeypatch):
    monkeypatch.setattr(Planner, "judge", lambda *_: 1 / 0)
    assert connect(people, {"mode": "observe", "log": log}).execute(ONE) == [{"name": "person7"}]
    assert guard(people.driver, mode="observe", log=log).execute_query(ONE).records[0][0] == "person7"
    assert [each["gate_error"] for each in entries(log)] == ["ZeroDivisionError"] * 2
    monkeypatch.setattr("cypherguard.database.log.writer.fingerprint", lambda _: 1 / 0)
    assert connect(people, {"mode": "observe", "log": log}).execute(ONE)


def test_observe_mode_is_not_combined_with_access_rules(people, connect):
    db = connect(people, {"mode": "observe"})
    for attempt in (
        lambda: guard(people.driver, policy=Policy(hidden_labels=["A"]), mode="observe"),
        lambda: db.with_options(policy=Policy(scope=Scope("org"))),
        lambda: db.scoped_to(Scope("org"), 1),
    ):
        with pytest.raises(ValueError, match="access rules"):
            attempt()
    with pytest.raises(ValueError, match="mode must be"):
        connect(people, {"mode": "Observe"})


@pytest.mark.parametrize("exception", [{"mode": "observe"}, {"known_queries": [PASSING_WRITE]}], ids=str)
def test_a_model_s_write_tool_is_held_to_the_policy(people, connect, exception):
    db = connect(people, exception)
    answer = Toolbox([write_tool(db.policy)]).answer("write_neo4j_cypher", {"query": PASSING_WRITE}, db)
    assert answer.is_error and "read-only" in answer.text


def test_the_log_says_who_asked_and_which_names_were_refused(people, connect, log, capsys):
    db = connect(people, {"log": log, "schema": "live"}, scope=Scope("age")).for_tenant(27).for_request("r-1")
    for query in (
        "RETURN apoc.text.join(['a'], '') LIMIT 1",
        "MATCH (p:Persn), (q:Person {nme: 1}) RETURN q.agee LIMIT 1",
    ):
        with pytest.raises(QueryRejected):
            db.fetch(query)
    first, second = entries(log)
    assert (first["user"], first["tenant"], first["request_id"], first["mode"]) == ("neo4j", 27, "r-1", "enforce")
    assert second["names"] == {"unknown-label": ["Persn"], "unknown-property": ["nme", "agee"]}
    assert first["fingerprint"] != second["fingerprint"]
    assert main(["log", str(log)]) == 0
    assert "function-not-allowed: apoc.text.join 1" in capsys.readouterr().out


def test_a_replay_shows_what_another_config_would_change(people, connect, log, tmp_path, capsys):
    db = connect(people, {"mode": "observe", "log": log})
    for query in (ONE, EVERYONE + " LIMIT 50", EVERYONE + " LIMIT 60", PASSING_WRITE, EVERYONE, EVERYONE + " LIMIT $n"):
        db.fetch(query, {"n": 5} if "$" in query else {})
    (tmp_path / "known.cypher").write_text(PASSING_WRITE)
    (tmp_path / "cypherguard.toml").write_text("policy.max_limit = 10\nproxy.known_queries = 'known.cypher'")
    assert main(["log", str(log), "--replay", "--config", str(tmp_path / "cypherguard.toml")]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Now refused, 2 times, for limit-too-high",
        f"    {EVERYONE} LIMIT 50",
        "",
        "Now admitted, 1 time, despite write",
        f"    {PASSING_WRITE}",
        "",
        "Verdicts: 3 changed, 2 unchanged, 1 undecided",
    ]


def test_the_manual_s_rollout(people, tmp_path, monkeypatch, capsys):
    page, namespace = "docs/rollout.md", {}
    monkeypatch.chdir(tmp_path)
    for name, value in people.environment.items():
        monkeypatch.setenv(name, value)
    (_, observe), (_, enforce) = fences(page, "python")
    exec(observe, namespace)
    for command in (line for _, lines in fences(page, "sh") for line in lines.splitlines()):
        assert main(command.split()[1:]) == 0
    assert capsys.readouterr().out.endswith(fences(page, "text")[0][1])
    assert (tmp_path / "known.cypher").read_text().endswith(fences(page, "cypher")[0][1])
    exec(enforce, namespace)
    assert people.run("MATCH (n:Note) DELETE n RETURN count(n) AS n") == [{"n": 3}]


@pytest.fixture
def sdk(monkeypatch):
    """The global providers can be set only once in a process, so these stand in for them during one test."""
    needs("opentelemetry")
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    spans, metrics, tracing = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr("opentelemetry.trace.get_tracer", tracing.get_tracer)
    monkeypatch.setattr("opentelemetry.metrics.get_meter", MeterProvider([metrics]).get_meter)
    telemetry.cache_clear()
    yield tracing.get_tracer("test"), spans, metrics
    telemetry.cache_clear()


def test_a_fault_in_tracing_fails_no_query(people, connect, sdk, monkeypatch, caplog):
    monkeypatch.setattr("opentelemetry.sdk.trace.sampling.ParentBased.should_sample", lambda *_, **__: 1 / 0)
    assert connect(people, {"mode": "observe"}).execute(ONE) == [{"name": "person7"}]
    assert "could not be traced" in caplog.text


def test_spans_and_metrics_follow_the_database_conventions(people, connect, sdk):
    tracer, spans, metrics = sdk
    db = connect(people, {"database": "neo4j"})
    with tracer.start_as_current_span("request") as parent:
        db.fetch(ONE)
        for query in ("CREATE (:Note {text: 'secret'})", "CREATE USER u SET PASSWORD 'secret'"):
            with pytest.raises(QueryRejected):
                db.fetch(query)
    ran, refused, command, _ = spans.get_finished_spans()
    assert (ran.name, ran.kind.name, ran.parent.span_id) == ("neo4j", "CLIENT", parent.get_span_context().span_id)
    assert {name: value for name, value in ran.attributes.items() if name.startswith("db.")} == {
        "db.system.name": "neo4j",
        "db.namespace": "neo4j",
        "db.query.text": "MATCH (p:Person {id: $p1}) RETURN p.name AS name LIMIT $p2",
        "db.response.returned_rows": 1,
    }
    assert (refused.attributes["error.type"], refused.status.status_code.name) == ("QueryRejected", "ERROR")
    assert "secret" not in refused.to_json() + command.to_json()
    found = {each.name: each for each in metrics.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics}
    durations = found["db.client.operation.duration"].data.data_points
    assert {point.attributes["cypherguard.verdict"]: point.count for point in durations} == {"ran": 1, "refused": 2}
    assert "write" in {point.attributes["cypherguard.code"] for point in found["cypherguard.findings"].data.data_points}
