"""`check` with rules that the config names, and with the severities that it sets."""

import json
import subprocess
import sys

import pytest

RULES = '''
from cypherguard import Rule

class House(Rule):
    """Queries follow the house style."""

    name = "house"
    codes = {"no-optional": "OPTIONAL MATCH is not used here."}

    def visit_Match(self, node, context):
        if node.optional:
            context.error(node, "no-optional", "Do not use OPTIONAL MATCH.")

    def visit_Unwind(self, node, context):
        context.warning(node, "no-unwind", "Do not use UNWIND.")
'''
CONFIG = 'preset = "application"\nrules = ["house_rules:House"]\n'
OPTIONAL = "OPTIONAL MATCH (n:A) RETURN n;\n"
BUILT = 'def find(session, name):\n    session.run(f"MATCH (n:A) WHERE n.name = {name} RETURN n")\n'


@pytest.fixture
def house(project):
    project.write({"house_rules.py": RULES, "cypherguard.toml": CONFIG, "q.cypher": OPTIONAL + "RETURN x;\n"})
    return project


def codes(project, *words):
    return [code for (code,) in project.findings(*words, keys=("code",))]


@pytest.mark.parametrize("word", ["house", "no-optional"])
def test_select_and_ignore_take_its_name_and_its_codes(house, word):
    assert codes(house) == ["no-optional", "undefined-variable"]
    assert codes(house, "--select", word) == ["no-optional"]
    assert codes(house, "--ignore", word) == ["undefined-variable"]
    house.write({"cypherguard.toml": f'{CONFIG}ignore = ["{word}"]\n'})
    assert codes(house) == ["undefined-variable"]


def test_a_misspelt_code_is_refused_with_its_near_miss(house):
    status, _, err = house.run("check", "--select", "no-optionl")
    assert status == 2 and "no-optional" in err


def test_comments_suppress_its_findings(house):
    lines = [f"// cypherguard: ignore[{word}]\n{OPTIONAL}" for word in ("house", "no-optional")]
    lines += "// cypherguard: ignore[no-unwind]\nUNWIND [] AS x RETURN x;\n", "RETURN 1 // cypherguard: ignore[house]\n"
    house.write({"q.cypher": "".join(lines)})
    assert house.findings() == [("q.cypher", 7, "bad-suppression")]


def test_sarif_and_the_manual_describe_it(house):
    rule = json.loads(house.run("check", "--format", "sarif").out)["runs"][0]["tool"]["driver"]["rules"][0]
    assert rule["shortDescription"]["text"] == "OPTIONAL MATCH is not used here."
    assert rule["help"]["text"] == "Queries follow the house style."
    assert "house style" in house.run("rule", "no-optional").out
    assert "no-optional" in house.run("rule").out


@pytest.mark.slow
def test_it_runs_on_enough_text_for_worker_processes(house):
    house.write({f"src/{name}.cypher": f"/*{' ' * 120_000}*/{OPTIONAL}" for name in "ab"})
    program = "import multiprocessing as m, cypherguard.cli.main as c; m.set_start_method('spawn'); c.main()"
    done = subprocess.run(
        [sys.executable, "-I", "-c", program, "check", "src", "--format", "json"], capture_output=True, text=True
    )
    assert done.stdout, done.stderr
    assert [row["code"] for row in json.loads(done.stdout)] == ["no-optional"] * 2


@pytest.mark.parametrize(("level", "status", "found"), [("error", 1, 2), ("warning", 0, 2), ("off", 0, 0)])
def test_severity_applies_to_findings_about_files(project, level, status, found):
    config = f'preset = "application"\n[policy.severity]\nbuilt-query = "{level}"\nbad-suppression = "{level}"\n'
    project.write({"cypherguard.toml": config, "app.py": BUILT, "q.cypher": "RETURN 1 // cypherguard: ignore[write]"})
    assert project.findings(keys=("severity",)) == [(level,)] * found
    assert project.run("check").status == status
