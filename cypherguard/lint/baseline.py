"""The file of accepted findings. A finding is known by its code and its text, so lines may move."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from cypherguard.errors import UsageError
from cypherguard.lint.files import Content, read_file, write_file
from cypherguard.lint.finding import Finding

_FORMAT_VERSION = 1


class Baseline:
    """How often each finding may occur in each file. One that has not been written yet accepts nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: dict[str, Counter[str]] = {}

    @classmethod
    def load(cls, path: Path) -> Baseline:
        baseline = cls(path)
        if not path.exists():
            return baseline
        advice = "delete it, and run `cypherguard check --write-baseline`"
        try:
            data = json.loads(read_file(str(path)).text)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}: the baseline cannot be read ({error}); mend or {advice}") from None
        match data:
            case {"format_version": int(version)} if version > _FORMAT_VERSION:
                raise UsageError(f"{path}: this baseline was written by a newer cypherguard")
            case {"format_version": int(), "files": dict(files)} if all(map(_is_list_of_text, files.values())):
                baseline._files = {name: Counter(keys) for name, keys in files.items()}
                return baseline
        raise UsageError(f"{path}: this is not a baseline; name another file, or {advice}")

    def new_findings(self, file: str, findings: Iterable[Finding]) -> list[Finding]:
        """Those that the baseline does not hold. Of findings that are alike, the last count as new."""
        left = Counter(self._files.get(self._name(file), ()))
        new = []
        for finding in findings:
            left[key := _key(finding)] -= 1
            if left[key] < 0:
                new.append(finding)
        return new

    def record(self, file: str, findings: Sequence[Finding]) -> None:
        self._files[self._name(file)] = Counter(map(_key, findings))

    def save(self) -> None:
        """Files that were not checked keep their findings, as long as they exist."""
        files = {
            name: sorted(keys.elements())
            for name, keys in sorted(self._files.items())
            if keys and (self.path.parent / name).exists()
        }
        text = json.dumps({"format_version": _FORMAT_VERSION, "files": files}, indent=2) + "\n"
        if self.path.exists():
            write_file(str(self.path), Content(text))
        else:
            self.path.write_bytes(text.encode())

    def _name(self, file: str) -> str:
        return Path(os.path.relpath(os.path.realpath(file), os.path.realpath(self.path.parent))).as_posix()


def _key(finding: Finding) -> str:
    return f"{finding.diagnostic.code} {finding.fingerprint}"


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)
