"""Keep the profile of each label, type and pattern, apart for every user, tenant and set of access rules."""

from __future__ import annotations

import time
from collections.abc import Hashable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from cypherguard.database.cache import ExpiringCache
from cypherguard.database.sharing import SharedCache
from cypherguard.database.steps import Steps
from cypherguard.database.value_checks import sampling
from cypherguard.database.value_checks.asking import SECONDS_EACH, Ask, match_all
from cypherguard.schema import GraphSchema
from cypherguard.schema.profile import Pattern, Profile, merged

# A pattern. Or whether it is a label or a type, its name, the MATCH that finds it, and its properties.
Subject = Pattern | tuple[bool, str, str, tuple[tuple[str, str], ...]]

_MOST_PATTERNS = 8  # of one type
_RECENT_SECONDS, _RETRY_SECONDS = 5, 30


class _Part(NamedTuple):
    profile: Profile
    read_at: float
    writes: int


class Profiles:
    """A part is read when a query first needs it. After `lifetime` seconds it is read again, in the background."""

    def __init__(self, lifetime: float) -> None:
        self._parts: SharedCache[_Part | None] = SharedCache(lifetime, grace=lifetime)
        self._recent: SharedCache[_Part | None] = SharedCache(_RECENT_SECONDS)
        self._failed: ExpiringCache[bool] = ExpiringCache(_RETRY_SECONDS)
        self._writes = 0

    def note_write(self) -> None:
        self._writes += 1

    def read(
        self, viewer: Hashable, subjects: Iterable[Subject], ask: Ask, seconds: float, recent: bool = False
    ) -> Steps[tuple[Profile, ...]]:
        """Those that are kept, and as many others as `seconds` allow. `recent` takes none that may be out of date."""
        deadline, found = time.monotonic() + seconds, []
        for subject in subjects:
            key, is_late = (viewer, subject), time.monotonic() > deadline
            part = yield from self._part(self._parts, key, key, subject, ask, is_late)
            if recent and part and (part.writes != self._writes or time.monotonic() > part.read_at + _RECENT_SECONDS):
                part = yield from self._part(self._recent, (key, self._writes), key, subject, ask, is_late)
            found += [part.profile] if part else []
        return tuple(found)

    def _part(
        self, cache: SharedCache[_Part | None], key: Hashable, name: Hashable, subject: Subject, ask: Ask, is_late: bool
    ) -> Steps[_Part | None]:
        if is_late or self._failed.get(name):
            return cache.peek(key)
        return (yield from cache.value(key, partial(self._sample, name, subject, ask), 2 * SECONDS_EACH, bool))

    def _sample(self, name: Hashable, subject: Subject, ask: Ask) -> Steps[_Part | None]:
        writes = self._writes
        match subject:
            case (bool(is_node), owner, match, tuple(properties)):
                profile = yield from sampling.of_owner(ask, is_node, owner, match, dict(properties))
            case _:
                profile = yield from sampling.of_pattern(ask, subject)
        if profile is None:
            self._failed.put(name, True)
            return None
        return _Part(profile, time.monotonic(), writes)


@lru_cache(maxsize=256)
def subjects_of(
    schema: GraphSchema, labels: tuple[str, ...], types: tuple[str, ...], hides_labels: bool
) -> tuple[Subject, ...]:
    """These labels and types, the patterns of the types, and the labels at their ends."""
    by_type: dict[str, list[Pattern]] = {name: [] for name in types}
    for pattern in schema.patterns or ():
        by_type.get(pattern[1], []).append(pattern)
    patterns = [
        pattern
        for own in by_type.values()
        for pattern in sorted(own, key=lambda each: (-len(set(labels).intersection(each[::2])), each))[:_MOST_PATTERNS]
    ]

    def owners(is_node: bool, names: Iterable[str]) -> list[Subject]:
        section = (schema.node_properties if is_node else schema.relationship_properties) or {}
        return [
            (is_node, name, match_all(is_node, name, schema if hides_labels else None), tuple(section[name].items()))
            for name in names
            if section.get(name)
        ]

    ends = [label for pattern in patterns for label in pattern[::2]]
    return tuple(dict.fromkeys([*owners(True, labels), *owners(False, types), *patterns, *owners(True, ends)]))


@lru_cache(maxsize=256)
def with_parts(schema: GraphSchema, parts: tuple[Profile, ...], access: Hashable) -> GraphSchema:
    """`schema` with these parts on top of the profile that it came with."""
    return schema.with_profile(merged([schema.profile or Profile(), *parts], access))
