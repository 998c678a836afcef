"""The config file, through `Policy.load`."""

import dataclasses
import textwrap
from collections.abc import Collection, Mapping
from pathlib import Path

import pytest

from cypherguard import Policy
from cypherguard.policy import config
from tests.docs import fences


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="cypherguard.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(textwrap.dedent(text).encode() if isinstance(text, str) else text)


@pytest.mark.parametrize("text", ["", "preset = 'agent'", "\ufeffformat_version = 1\r\n"])
def test_agent_is_what_validate_uses(text):
    write(text)
    assert Policy.load() == Policy()


def test_every_field_of_policy_is_a_key():
    assert list(config._models()["policy"].model_fields) == [field.name for field in dataclasses.fields(Policy)]
    assert config._toml_type(Mapping[str, Collection[str]] | None) == dict[str, list[str]]


@pytest.mark.parametrize("name", ["pyproject.toml", "cypherguard.toml"])
def test_the_tool_table_with_either_spelling(name):
    write("[tool.cypherguard.policy]\nmax-limit = 5\nallow = ['use']\ntimeout = 2\nread_only = false", name)
    assert Policy.load() == Policy.load(name) == Policy(max_limit=5, allow={"use"}, timeout=2, read_only=False)


def test_overrides_are_laid_over_each_other_in_order():
    write("""
        [policy]
        cypher_version = 5
        read_only = true
        [[overrides]]
        paths = ["./db/", "!db/reports/"]
        preset = "application"
        [[overrides]]
        paths = ["*.agent.cypher"]
        preset = "agent"
        policy.max_limit = 7
    """)
    top = Policy(cypher_version=5)
    assert Policy.load() == Policy.load(file="a/db/x.cypher") == Policy.load(file="db/reports/x.cypher") == top
    seed = Policy.load(file=Path("db/x.cypher").absolute())
    assert (seed.read_only, seed.any_procedure, seed.require_limit, seed.cypher_version) == (False, True, False, 5)
    assert Policy.load(file="db/x.agent.cypher") == Policy(cypher_version=5, max_limit=7)
    assert Policy.load(file="../db/x.agent.cypher") == top


def test_the_nearest_config_counts(monkeypatch):
    write("policy.max_limit = 1")
    write("[tool.cypherguard]\npolicy.max_limit = 2", "pyproject.toml")
    write("[project]\ndependencies = ['cypherguard']", "a/pyproject.toml")
    write("policy.max_limit = 3", "b/cypherguard.toml")
    assert Policy.load(file="b/x.cypher").max_limit == 3
    monkeypatch.chdir("a")
    assert Policy.load().max_limit == 1


def test_a_missing_config_is_an_error_and_not_the_defaults():
    write("[project]", "pyproject.toml")
    with pytest.raises(ValueError, match=r"no cypherguard\.toml"):
        Policy.load()
    with pytest.raises(ValueError, match=r"no \[tool.cypherguard\]"):
        Policy.load("pyproject.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shema = 'x'", "shema: unknown key. Did you mean schema?"),
        ("[policy]\nmax-limt = 1", "policy.max-limt: unknown key. Did you mean max_limit?"),
        ("[[overrides]]\npath = ['a']", "overrides[0].path: unknown key. Did you mean paths?"),
        ("[[overrides]]\npreset = 'agent'", "overrides[0].paths: this key is required"),
        ("[overrides]\npaths = ['a']", "write [[overrides]]"),
        ("max_limit = 1", "max_limit: this key belongs in the policy table"),
        ("[policy]\npreset = 'agent'", "policy.preset: this key belongs further up"),
        ("[policy]\nmax_limit = 1\nmax-limit = 2", "other spelling"),
        ("preset = 'app'", "preset: expected 'agent' or 'application', not 'app'"),
        ("schema = true", "schema: expected the path of a schema file"),
        ("schema = ''", "schema: expected the path of a schema file"),
        ("policy.read_only = 'false'", "policy.read_only: expected a valid boolean"),
        ("policy.procedures = 'db.labels'", "policy.procedures: expected a valid list"),
        ("policy.max_limit = 0", "policy: max_limit must be a positive"),
        ("calls = ['run()']", "calls: expected a name without brackets"),
        ("baseline = ''", "baseline: expected the path"),
        ("[[overrides]]\npaths = ['a']\nbaseline = 'b'", "belongs further up"),
        ("policy = 1", "policy: expected a table"),
        ("format_version = 2", "format_version: expected 1"),
        ("exclude = ['a\\']", "exclude: "),
        ("preset = agent", "not TOML"),
        ("\npreset =\xa0'agent'", "preset =\\xa0'agent'"),
        ("preset = 'agent'".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_errors_name_the_file_the_key_and_the_cure(text, message):
    write(text)
    with pytest.raises(config.ConfigError, match=r"cypherguard\.toml: ") as caught:
        Policy.load()
    assert message in str(caught.value)


@pytest.mark.parametrize("text", [text for _, text in fences("docs/config.md", "toml")])
def test_the_examples_of_the_manual_load(text):
    write(text)
    assert Policy.load() != Policy.load(file="migrations/001.cypher")
