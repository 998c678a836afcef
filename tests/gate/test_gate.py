"""`Gate`, custom rules, severities, exceptions, and what a check leaves of its host."""

import ast
import gc
import json
import multiprocessing
import subprocess
import sys
import threading

import pytest

import cypherguard
from cypherguard import (
    CypherGuardError,
    Gate,
    Neo4jDatabase,
    Policy,
    QueryRejected,
    Rule,
    Scope,
    guard,
    scoped,
    validate,
)
from cypherguard.analysis import readings
from cypherguard.errors import UsageError
from tests.cases import MOVIES
from tests.outside import ROOT

DEEP = "RETURN " + "[" * 300 + "]" * 300


class NoAdmin(Rule):
    name = "no-admin"
    codes = {"admin-name": "The parameter `name` is admin."}  # noqa: RUF012
    cacheable = True
    calls = 0

    def visit_Statement(self, node, context):
        self.calls += 1
        if (context.parameters or {}).get("name") == "admin":
            context.error(node, "admin-name", "Not that one.")


class Calling(Rule):
    name = "calling"

    def __init__(self, action):
        self.action = action

    def visit_Statement(self, _node, _context):
        self.action()


def codes(report):
    return [(found.code, found.severity) for found in report.diagnostics]


def test_a_verdict_is_cached_under_the_values_that_a_rule_reads():
    gate = Gate(rules=[rule := NoAdmin()])
    given = [("ann", 1), ("admin", 1), ("ann", 2), ("admin", 3)]
    verdicts = [gate.validate("RETURN $name, $other", {"name": name, "other": other}).ok for name, other in given]
    assert (verdicts, rule.calls) == ([True, False, True, False], 2)


def test_a_rule_that_does_not_say_so_is_never_cached():
    calls = []
    gate = Gate(rules=[Calling(lambda: calls.append(1))])
    assert gate.validate("RETURN 1") and gate.validate("RETURN 1") and len(calls) == 2


def test_a_custom_rule_guards_the_database_and_the_driver(neo4j_latest):
    from cypherguard.integrations import cypher_tools

    db = Neo4jDatabase(driver=neo4j_latest.driver, rules=[NoAdmin()])
    assert db.execute("RETURN $name AS name", {"name": "ann"}) == [{"name": "ann"}]
    with pytest.raises(QueryRejected, match="Not that one"):
        db.execute("RETURN $name", {"name": "admin"})
    with pytest.raises(QueryRejected, match="Not that one"):
        guard(neo4j_latest.driver, rules=[NoAdmin()]).execute_query("RETURN $name", name="admin")
    answer = cypher_tools().answer("read_neo4j_cypher", {"query": "RETURN $name", "params": {"name": "admin"}}, db)
    assert "Not that one" in answer.text


def test_a_query_and_its_rewrite_are_each_analysed_once(monkeypatch):
    texts, analyze = [], readings.analyze
    monkeypatch.setattr(readings, "analyze", lambda text, *rest: texts.append(text) or analyze(text, *rest))
    query, policy = (
        "MATCH (once:Person) RETURN once.name LIMIT 1",
        Policy(scope=Scope("tenant"), hidden_labels={"Case"}),
    )
    text = scoped(query, policy)
    assert texts == [query, text]


def test_a_policy_raises_any_code_and_lowers_only_those_that_guard_nothing():
    query = "MATCH (m:Movie)-[*]-() WHERE m.released = '1999' RETURN m.titel LIMIT 1"
    severity = {"impossible-comparison": "error", "unknown-property": "warning", "unbounded-path": "off"}
    report = validate(query, MOVIES, Policy(severity=severity))
    assert codes(report) == [("impossible-comparison", "error"), ("unknown-property", "warning")]
    assert validate("RETURN $name", None, Policy(severity={"admin-name": "off"}), {"name": "admin"}, rules=[NoAdmin()])
    for code in ("write", "missing-limit", "hidden-label", "invalid-syntax", "over-budget", "unlisted-write"):
        with pytest.raises(UsageError, match="safety promise"):
            Policy(severity={code: "warning"})
    with pytest.raises(UsageError, match="did you mean 'unknown-label'"):
        Policy(severity={"unknown-lable": "off"})


def test_two_warnings_need_no_schema():
    found = codes(validate("MATCH (a:A)-[*]-(), (b:B) RETURN count(*)"))
    assert found == [("unbounded-path", "warning"), ("disconnected-pattern", "warning")]


def test_a_report_has_one_form_in_json():
    form = json.loads(json.dumps(validate("MATCH (m) RETURN m").to_dict()))
    [found] = form["diagnostics"]
    assert (form["version"], form["ok"]) == (1, False)
    assert (found["rule"], found["code"], found["line"], found["column"]) == ("limit", "missing-limit", 1, 11)
    assert found["fix"] == {"safe": False, "edits": [{"start": 18, "end": 18, "replacement": " LIMIT 100"}]}


def test_every_public_exception_has_the_one_base():
    from cypherguard import agents, database, tools

    every = [getattr(package, name) for package in (cypherguard, agents, database, tools) for name in package.__all__]
    errors = [each for each in every if isinstance(each, type) and issubclass(each, BaseException)]
    assert len(errors) > 10 and all(issubclass(each, CypherGuardError) for each in errors)


def test_the_package_raises_no_bare_value_error():
    """The command would show one as a fault of ours, and not as the user's mistake."""
    raised = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / "cypherguard").rglob("*.py")
        if "raise ValueError" in (source := path.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Raise) and node.exc and ast.unparse(node.exc).startswith("ValueError")
    ]
    assert raised == []


def test_a_check_leaves_the_collector_and_the_hosts_recursion_limit_alone():
    usual, seen = sys.getrecursionlimit(), []
    try:
        assert validate(DEEP, rules=[Calling(lambda: (seen.append(gc.isenabled()), sys.setrecursionlimit(54_321)))])
        assert (seen, sys.getrecursionlimit()) == ([True], 54_321)
    finally:
        sys.setrecursionlimit(usual)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_does_not_inherit_the_raised_limit():
    usual, inside, forked = sys.getrecursionlimit(), threading.Event(), threading.Event()
    rule = Calling(lambda: (inside.set(), forked.wait()))
    (thread := threading.Thread(target=lambda: validate(DEEP, rules=[rule]))).start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(sys.getrecursionlimit() != usual))
    child.start()
    forked.set()
    thread.join()
    child.join()
    assert child.exitcode == 0


@pytest.mark.skipif(sys.version_info < (3, 11), reason="older Pythons spend C stack on every call")
@pytest.mark.parametrize("form", [("[", "p", "]"), ("{a: ", "p", "}"), ("coalesce(", "p", ")")], ids=str)
def test_deep_nesting_does_not_crash_a_thread_with_a_small_stack(form):
    program = f"""
import threading, cypherguard as cg
def work():
    try:
        cg.scoped({f"MATCH (p:Person) RETURN {form[0] * 490}{form[1]}{form[2] * 490} IS NULL AS x"!r}, policy)
    except cg.QueryRejected:
        pass
    print("survived")
policy = cg.Policy(scope=cg.Scope("tenant"), hidden_properties={{"Person": ["salary"]}})
threading.stack_size(256 * 1024)
threading.Thread(target=work).start()
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "survived\n"
