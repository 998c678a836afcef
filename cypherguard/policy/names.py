"""The collections of names that a policy holds."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TypeVar

from cypherguard.errors import UsageError

V = TypeVar("V")


def name_set(field: str, names: Iterable[str]) -> frozenset[str]:
    """`names` as a set. A lone string is refused: it would become a set of letters."""
    found = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else None
    if found is None or not all(isinstance(name, str) for name in found):
        raise UsageError(f"{field} must be a collection of names, not {names!r}")
    return frozenset(found)


class FrozenMapping(Mapping[str, V]):
    """Unlike a dict it cannot change, so it can be hashed."""

    def __init__(self, entries: Mapping[str, V]) -> None:
        self._entries = dict(entries)

    def __getitem__(self, key: str) -> V:
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries.items()))

    def __repr__(self) -> str:
        return repr(self._entries)


def names_by_owner(field: str, owners: Mapping[str, Collection[str]]) -> FrozenMapping[frozenset[str]]:
    """Property keys by label or type."""
    if not (isinstance(owners, Mapping) and all(isinstance(owner, str) for owner in owners)):
        raise UsageError(f"{field} must map labels and relationship types to property names, not {owners!r}")
    checked = {owner: name_set(f"{field}[{owner!r}]", names) for owner, names in owners.items()}
    return FrozenMapping({owner: names for owner, names in checked.items() if names})
