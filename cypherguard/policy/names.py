"""The collections of names that a policy holds."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping


def name_set(field: str, names: Iterable[str]) -> frozenset[str]:
    """`names` as a set. A lone string is refused: it would become a set of letters."""
    found = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else None
    if found is None or not all(isinstance(name, str) for name in found):
        raise ValueError(f"{field} must be a collection of names, not {names!r}")
    return frozenset(found)


class NamesByOwner(Mapping[str, frozenset[str]]):
    """Property keys by label or type. Unlike a dict it cannot change, so it can be hashed."""

    def __init__(self, field: str = "", owners: Mapping[str, Collection[str]] = {}) -> None:
        if not (isinstance(owners, Mapping) and all(isinstance(owner, str) for owner in owners)):
            raise ValueError(f"{field} must map labels and relationship types to property names, not {owners!r}")
        checked = {owner: name_set(f"{field}[{owner!r}]", names) for owner, names in owners.items()}
        self._names = {owner: names for owner, names in checked.items() if names}

    def __getitem__(self, owner: str) -> frozenset[str]:
        return self._names[owner]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __hash__(self) -> int:
        return hash(frozenset(self._names.items()))

    def __repr__(self) -> str:
        return repr(self._names)
