"""The project is on no package index, so to install it by name would fetch nothing, or a stranger's package."""

import re

from tests.outside import ROOT


def test_nothing_installs_the_project_by_name():
    files = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "cypherguard").rglob("*.py")]
    by_name = re.compile(
        r"(?<![/\w])cypherguard\[[^\]]+\](?! @)|(pip install|uvx|pipx install) ['\"]?cypherguard\b(?!\S* @)"
    )
    assert [path.name for path in files if by_name.search(path.read_text(encoding="utf-8"))] == []
