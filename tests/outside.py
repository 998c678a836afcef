"""Things that tests need from outside the checkout."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference corpora in ../shared are absent")


def needs_languages(test):
    """Mark a test that reads JavaScript, TypeScript or Java."""
    is_missing = find_spec("tree_sitter") is None and not os.environ.get("CI")
    return pytest.mark.slow(pytest.mark.skipif(is_missing, reason="the extra `languages` is not installed")(test))


def unavailable(reason):
    """Skip a test whose server or program is missing. CI must provide everything, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must not skip: {reason}")
    pytest.skip(reason)
