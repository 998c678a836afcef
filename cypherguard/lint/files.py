"""Find, read and write the files to check."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cypherguard.errors import UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

SCRIPT_SUFFIXES = (".cypher", ".cql", ".cyp")
STDIN = "-"
_BOM = "\ufeff"
_NEVER_OURS = frozenset({".git", ".hg", ".svn", ".tox", ".nox", "__pycache__", "node_modules", "site-packages"})


class Failure(NamedTuple):
    """A file or folder that could not be checked, and why."""

    path: str
    reason: str

    @classmethod
    def of(cls, path: str, error: Exception) -> Failure:
        return cls(path, (isinstance(error, OSError) and error.strerror) or str(error))


class Content(NamedTuple):
    """A file's text with its own line ends, and its byte order mark if it has one."""

    text: str
    bom: str = ""


class _IgnoreFile(NamedTuple):
    folder: Path
    spec: GitIgnoreSpec


def find_files(paths: Iterable[str], suffixes: tuple[str, ...], failures: list[Failure]) -> Iterator[str]:
    """Each named file, whatever its suffix, and the files in each named folder that git would not ignore."""
    seen = set()
    for path in paths:
        for file in _walk(path, suffixes, failures) if path != STDIN and os.path.isdir(path) else [path]:
            if (key := os.path.abspath(file)) not in seen:
                seen.add(key)
                yield file


def _walk(top: str, suffixes: tuple[str, ...], failures: list[Failure]) -> Iterator[str]:
    inherited = {top: _ignore_files_above(Path(os.path.abspath(top)), failures)}
    for name, folders, files in os.walk(top, onerror=lambda error: failures.append(Failure.of(error.filename, error))):
        folder = Path(os.path.abspath(name))
        ignores = inherited.pop(name) + _ignore_file(folder, ".gitignore", failures)
        folders[:] = [
            child
            for child in sorted(folders)
            if child not in _NEVER_OURS
            and not os.path.exists(folder / child / "pyvenv.cfg")
            and not _is_ignored(os.path.join(folder, child, ""), ignores)
        ]
        inherited.update({os.path.join(name, child): ignores for child in folders})
        for child in sorted(files):
            if child.lower().endswith(suffixes) and not _is_ignored(os.path.join(folder, child), ignores):
                path = os.path.join(name, child).removeprefix(f".{os.sep}")
                # Reading a pipe would wait for ever. A broken link goes on, to be reported.
                if os.path.isfile(path) or not os.path.exists(path):
                    yield path


def _ignore_files_above(top: Path, failures: list[Failure]) -> list[_IgnoreFile]:
    root = next((folder for folder in (top, *top.parents) if os.path.exists(folder / ".git")), None)
    if root is None:
        return []
    found = _ignore_file(root, ".git/info/exclude", failures)
    for folder in reversed(top.parents):
        if folder.is_relative_to(root):
            found += _ignore_file(folder, ".gitignore", failures)
    # Whoever names an ignored folder wants it checked.
    return [ignore for ignore in found if ignore.folder == top or not _is_ignored(os.path.join(top, ""), [ignore])]


def _ignore_file(folder: Path, name: str, failures: list[Failure]) -> list[_IgnoreFile]:
    if not os.path.isfile(folder / name):
        return []
    from pathspec import GitIgnoreSpec

    try:
        lines = (folder / name).read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    except OSError as error:
        failures.append(Failure.of(str(folder / name), error))
        return []
    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            continue  # to git, a malformed pattern matches nothing
    return [_IgnoreFile(folder, GitIgnoreSpec(patterns))]


def _is_ignored(path: str, ignores: list[_IgnoreFile]) -> bool:
    """`path` is absolute, and ends in a separator if it is a folder."""
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(path.removeprefix(os.path.join(folder, ""))).include
        if verdict is not None:
            return verdict
    return False


def read_file(path: str) -> Content:
    """A UTF-8 file, or standard input for `-`. Raises `OSError`, or `ValueError` if it is not such text."""
    data = sys.stdin.buffer.read() if path == STDIN else Path(path).read_bytes()
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    return Content(text.removeprefix(_BOM), _BOM if text.startswith(_BOM) else "")


def write_file(path: str, content: Content) -> None:
    """Replace a file in one step, so that a crash leaves the old text or the new. Links, owner and mode stay."""
    import shutil

    target = os.path.realpath(path)
    old = os.stat(target)
    if not stat.S_ISREG(old.st_mode) or not os.access(target, os.W_OK):
        raise UsageError("it is not a writable file, so it was left as it is")
    # Named before it is made, so that an interruption at any point finds it.
    temporary = Path(target).with_name(f".cypherguard-{os.urandom(8).hex()}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            _give_owner(file.fileno(), old)
            shutil.copystat(target, temporary)  # also access lists and other extended attributes
            file.write((content.bom + content.text).encode())
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _give_owner(descriptor: int, old: os.stat_result) -> None:
    new = os.fstat(descriptor)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.fchown(descriptor, old.st_uid, old.st_gid)
        except PermissionError:
            raise UsageError("writing it would change its owner or group, so it was left as it is") from None
