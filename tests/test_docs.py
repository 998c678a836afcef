"""The examples in the manual run, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys

import pytest

from tests import api_reference
from tests.docs import fences, run_page
from tests.outside import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if fences(page, "python")])
def test_examples_run(page, tmp_path, monkeypatch):
    if elsewhere := re.search(r"<!-- tested in (\S+) -->", (ROOT / page).read_text(encoding="utf-8")):
        assert page.removeprefix("docs/") in (ROOT / elsewhere[1]).read_text(encoding="utf-8")
        return
    shutil.copytree(ROOT / "corpus", tmp_path / "corpus")
    monkeypatch.chdir(tmp_path)
    assert len(run_page(page)) > 2


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", (ROOT / page).read_text(encoding="utf-8"))
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if page not in readme] == []


def test_the_readme_shows_what_its_first_command_prints():
    (_, command), _ = fences("README.md", "sh")
    arguments = command.rpartition("cypherguard ")[2].split()
    done = subprocess.run([sys.executable, "-m", "cypherguard", *arguments], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, fences("README.md", "text")[0][1])


def test_the_api_reference_is_what_the_docstrings_give():
    assert api_reference.PAGE.read_text(encoding="utf-8") == api_reference.rendered()


def test_the_guide(neo4j_latest, tmp_path, monkeypatch):
    """It is docs/guide.md, on the graph that it describes."""
    neo4j_latest.reset()
    neo4j_latest.run("CREATE (:Person {name: 'Fritz Lang'})-[:DIRECTED]->(:Movie {title: 'Metropolis'})")
    for name, value in neo4j_latest.environment.items():
        monkeypatch.setenv(name, value)
    assert run_page("docs/guide.md")["result"].rows == [{"title": "Metropolis"}]
