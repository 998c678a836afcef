"""The severities that a policy may give to codes."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches

from cypherguard.diagnostics.codes import BUILT_IN, CUSTOM, LOWERABLE
from cypherguard.errors import UsageError
from cypherguard.policy.names import FrozenMapping


def severities(given: Mapping[str, str]) -> FrozenMapping[str]:
    if not isinstance(given, Mapping):
        raise UsageError(f'severity must map codes to "error", "warning" or "off", not {given!r}')
    for code, level in given.items():
        if code not in BUILT_IN and code not in CUSTOM:
            near = get_close_matches(str(code), sorted(BUILT_IN | CUSTOM), 1)
            hint = f"did you mean {near[0]!r}?" if near else "a rule of your own must list it in `codes`"
            raise UsageError(f"severity names {code!r}, which is no code of a finding: {hint}")
        if level not in ("error", "warning", "off"):
            raise UsageError(f'the severity of {code!r} must be "error", "warning" or "off", not {level!r}')
        if level != "error" and code in BUILT_IN and code not in LOWERABLE:
            raise UsageError(f"{code!r} guards a safety promise, so its severity cannot be lowered")
    return FrozenMapping(given)
