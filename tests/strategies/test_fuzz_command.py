import shlex
import sys

import pytest

from cypherguard import Policy, validate
from cypherguard.cli.main import main
from tests.docs import fences, run_page
from tests.outside import ROOT

GUARDS = """
import itertools
from cypherguard import validate

calls = itertools.count()
text = "not a function"

def lenient(query): print("noise")
def strict(query): raise PermissionError("no\\x1b[2J")
def pair(query): return False, "no"
def faults(query): return list(validate(query).errors)
def two(query, schema): return True
def moody(query): return next(calls) == 0
async def awaited(query): return validate(query)
"""


@pytest.fixture
def fuzz(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(GUARDS, encoding="utf-8")
    (tmp_path / "broken.py").write_text("1 / 0", encoding="utf-8")

    def run(*words):
        return main(["fuzz", *map(str, words)]), *capsys.readouterr()

    yield run
    for name in ("mine", "guards"):
        sys.modules.pop(name, None)


def queries_in(output):
    return [line.strip() for line in output.splitlines() if line.startswith("    ")]


@pytest.mark.slow
def test_the_manual_breaks_a_regex_guard(fuzz, tmp_path):
    (tmp_path / "guards.py").write_text(fences("docs/fuzzing.md", "python")[0][1], encoding="utf-8")
    command, _, shown = fences("docs/fuzzing.md", "console")[0][1].partition("\n")
    status, out, _ = fuzz(*shlex.split(command)[3:])
    assert status == 1
    # Which of several equally small queries comes out depends on the release of Hypothesis.
    for write, read in map(queries_in, (out, shown)):
        assert sys.modules["guards"].is_safe(write) and not sys.modules["guards"].is_safe(read)
        assert validate(write, policy=Policy(read_only=False)) and not validate(write) and validate(read)
        assert len(write) < 120 and len(read) < 120
    assert not (tmp_path / ".hypothesis").exists()


def test_the_examples_of_the_manual_pass():
    tests = [value for name, value in run_page("docs/fuzzing.md").items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test()


@pytest.mark.parametrize(
    "words", [["cypherguard:validate"], ["cypherguard:static_check"], ["mine:awaited"], ["mine:faults", "--invert"]]
)
@pytest.mark.slow
def test_a_sound_guard_comes_out_clean(fuzz, words):
    assert fuzz("--examples", 10, "--target", *words) == (0, "It refused all 10 writes.\nIt passed all 10 reads.\n", "")


def test_queries_follow_the_schema_and_the_guards_output_stays_apart(fuzz):
    schema = ROOT / "corpus/example/schema.json"
    status, out, err = fuzz("--target", "mine:lenient", "--examples", 5, "--schema", schema, "--cypher-version", 5)
    assert (status, out) == (1, "It passes this write:\n    CREATE (n:Movie)\nIt passed all 5 reads.\n")
    assert "noise" in err


@pytest.mark.parametrize(
    ("name", "how"), [("strict", r"raised PermissionError: no\x1b[2J"), ("pair", "returned False")]
)
def test_it_says_how_a_read_was_refused(fuzz, name, how):
    status, out, _ = fuzz("--target", f"mine:{name}", "--examples", 5)
    assert (status, out.splitlines()[:2]) == (1, ["It refused all 5 writes.", f"It refuses this read ({how}):"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mine"], "must be MODULE:FUNCTION"),
        (["mine.py:lenient"], "cannot load"),
        (["absent:f"], "No module named 'absent'"),
        (["mine:absent"], "no attribute 'absent'"),
        (["broken:f"], "ZeroDivisionError"),
        (["mine:text"], "function of one argument"),
        (["mine:two"], "function of one argument"),
        (["mine:moody"], "two different answers"),
        (["mine:lenient", "--examples", 0], "--examples must be"),
        (["mine:lenient", "--schema", "absent.json"], "absent.json"),
    ],
)
def test_a_mistake_gets_one_line(fuzz, words, message):
    status, out, err = fuzz("--target", *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
