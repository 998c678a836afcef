"""What every node shares: it is frozen, it has a span, and it equals any node of the same shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import FrozenInstanceError, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_options):
        return lambda cls: cls


Effect = Literal["read", "write", "schema", "admin", "load-csv", "use", "show", "terminate", "in-transactions"]

# Any other annotation is searched for children, so a new field cannot hide from the walker.
_SCALARS = frozenset({"str", "str | None", "bool", "int", "int | None", "float", "tuple[str, ...]"})


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class _NodeType(type):
    """Gives nodes what `dataclass(frozen=True, slots=True)` would, for a tenth of its import time."""

    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> _NodeType:
        defaults = {key: value for key, value in body.items() if not key.startswith("__")}
        hints = {key: hint for key, hint in body.get("__annotations__", {}).items() if not hint.startswith("ClassVar")}
        body = {key: value for key, value in body.items() if key not in hints}
        cls: Any = super().__new__(mcs, name, bases, {**body, "__slots__": tuple(hints)})
        own = {key: hint for key, hint in hints.items() if key not in ("start", "end")}
        cls._hints = {**getattr(cls, "_hints", {}), **own}
        cls._defaults = {**getattr(cls, "_defaults", {}), **{key: defaults[key] for key in own if key in defaults}}
        cls.__match_args__ = tuple(cls._hints)  # type: ignore[misc]
        inner = [key for key, hint in cls._hints.items() if hint not in _SCALARS and not hint.startswith("Literal")]
        cls._inner = attrgetter(*inner) if inner else None
        cls.__init__ = _first_init
        return cls  # type: ignore[no-any-return]


def _first_init(self: Any, *values: Any, **named: Any) -> None:
    """Compile the class's `__init__` when it is first needed."""
    cls = type(self)
    slots = (*cls._hints, "start", "end")
    parameters = "".join(f"{key}=defaults[{key!r}], " if key in cls._defaults else f"{key}, " for key in cls._hints)
    stores = "; ".join(f"set_{key}(self, {key})" for key in slots)
    scope = {"defaults": cls._defaults, **{f"set_{key}": getattr(cls, key).__set__ for key in slots}}
    exec(f"def __init__(self, {parameters}*, start=0, end=0): {stores}", scope)
    cls.__init__ = scope["__init__"]
    cls.__init__(self, *values, **named)


class _Slotted(metaclass=_NodeType):
    pass


class Node(_Slotted):
    """Part of a query. It stands at `text[start:end]` in the caller's text; spans take no part in equality."""

    start: int = field(default=0, kw_only=True)
    end: int = field(default=0, kw_only=True)

    if TYPE_CHECKING:
        _hints: ClassVar[dict[str, str]]
        _inner: ClassVar[Callable[[Node], Any] | None]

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
