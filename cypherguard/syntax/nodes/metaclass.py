"""Gives nodes what `dataclass(frozen=True, slots=True)` would, at a fraction of its cost to import and to build.

Storing into a frozen object is slow. So each node class has a plain base class that holds its slots. A node is filled
in as an instance of that, and then takes on its real, frozen class.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from types import MethodType
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_options):
        return lambda cls: cls


P = ParamSpec("P")
N = TypeVar("N")

# Any other annotation is searched for children, so a new field cannot hide from the walker.
_SCALARS = frozenset({"str", "str | None", "bool", "int", "int | None", "float", "tuple[str, ...]"})

_NEW = """
def __new__(cls, {parameters}*, start=0, end=0):
    self = Slots()
    {stores}
    self.__class__ = cls
    return self
"""
_PUSH = "def _push_children(node, pending):"
_PUSH_FIELD = """
    if (value := node.{key}) is not None:
        if type(value) is tuple:
            pending += value[::-1]
        else:
            pending.append(value)
"""


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class NodeType(type):
    def __new__(mcs, name: str, bases: tuple[Any, ...], body: dict[str, Any]) -> NodeType:
        hints = {key: hint for key, hint in body.get("__annotations__", {}).items() if not hint.startswith("ClassVar")}
        own = {key: hint for key, hint in hints.items() if key not in ("start", "end")}
        defaults = {key: body[key] for key in own if key in body}
        body = {key: value for key, value in body.items() if key not in hints}
        if hints:
            body["_Slots"] = type(f"{name}Slots", (bases[0]._Slots,), {"__slots__": tuple(hints)})
            bases = (*bases, body["_Slots"])
        cls: Any = super().__new__(mcs, name, bases, {**body, "__slots__": ()})
        cls._hints = {**getattr(cls, "_hints", {}), **own}
        cls._defaults = {**getattr(cls, "_defaults", {}), **defaults}
        cls.__match_args__ = tuple(cls._hints)  # type: ignore[misc]
        cls._inner = [
            key for key, hint in cls._hints.items() if hint not in _SCALARS and not hint.startswith("Literal")
        ]
        cls._push_children = _first_push if cls._inner else None
        cls.__new__ = _first_new
        return cls  # type: ignore[no-any-return]


def constructor(cls: Callable[P, N]) -> Callable[P, N]:
    """What calling `cls` does, in half the time. For the few classes that make up most of a tree."""
    return MethodType(_compile_new(cls), cls)


def _first_new(cls: Any, *values: Any, **named: Any) -> Any:
    """Most classes are rare, so each one's methods are compiled when they are first needed."""
    return _compile_new(cls)(cls, *values, **named)


def _compile_new(cls: Any) -> Any:
    parameters = "".join(f"{key}=defaults[{key!r}], " if key in cls._defaults else f"{key}, " for key in cls._hints)
    stores = "; ".join(f"self.{key} = {key}" for key in (*cls._hints, "start", "end"))
    scope = {"defaults": cls._defaults, "Slots": cls._Slots}
    exec(_NEW.format(parameters=parameters, stores=stores), scope)
    cls.__new__ = scope["__new__"]
    return cls.__new__


def _first_push(node: Any, pending: list[Any]) -> None:
    """Put what a node holds on a stack, so that the first of it comes off first."""
    cls = type(node)
    scope: dict[str, Any] = {}
    exec(_PUSH + "".join(_PUSH_FIELD.format(key=key) for key in reversed(cls._inner)), scope)
    cls._push_children = scope["_push_children"]
    cls._push_children(node, pending)
