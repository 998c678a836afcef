"""What every node shares: it is frozen, it has a span, and it equals any node of the same shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import FrozenInstanceError, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from cypherguard.syntax.nodes.metaclass import NodeType

if TYPE_CHECKING:
    from typing_extensions import Self

Effect = Literal["read", "write", "schema", "admin", "load-csv", "use", "show", "terminate", "in-transactions"]


class _Slotted(metaclass=NodeType):
    _Slots: ClassVar[type] = object


class Node(_Slotted):
    """Part of a query. It stands at `text[start:end]` in the caller's text; spans take no part in equality."""

    start: int = field(default=0, kw_only=True)
    end: int = field(default=0, kw_only=True)

    if TYPE_CHECKING:
        _hints: ClassVar[dict[str, str]]
        _inner: ClassVar[list[str]]  # the fields that can hold nodes
        _push_children: ClassVar[Callable[[Node, list[Any]], None] | None]

    def fields(self) -> dict[str, Any]:
        """The node's values by name, without its span."""
        return {key: getattr(self, key) for key in self._hints}

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**{**self.fields(), "start": self.start, "end": self.end, **changes})

    def to_cypher(self) -> str:
        """Text that parses back to an equal tree."""
        from cypherguard.syntax.printer import to_cypher

        return to_cypher(self)

    def _shape(self) -> Iterator[object]:
        """The tree laid out flat, so that comparing deep ones needs no recursion."""
        pending: list[Any] = [self]
        while pending:
            value = pending.pop()
            if isinstance(value, Node):
                yield type(value)
                pending += [getattr(value, key) for key in value._hints]
            elif isinstance(value, tuple):
                yield (len(value),)
                pending += value
            else:
                yield repr(value) if isinstance(value, float) else value  # NaN equals NaN here

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        return self is other or all(ours == theirs for ours, theirs in zip(self._shape(), other._shape(), strict=False))

    def __hash__(self) -> int:
        return hash(tuple(self._shape()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self.fields().items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), {**self.fields(), "start": self.start, "end": self.end})

    if not TYPE_CHECKING:

        def __setattr__(self, key, value=None):
            raise FrozenInstanceError(f"cannot change {key!r}: use replace()")

        __delattr__ = __setattr__


def _rebuild(cls: type[Node], values: dict[str, Any]) -> Node:
    return cls(**values)


class Expression(Node):
    """Anything that has a value."""


class Clause(Node):
    """One step of a query. Each class declares its `effect`; the read-only rule passes only `read`."""

    effect: ClassVar[Effect]


class Query(Node):
    """Clauses, or a combination of queries."""
