"""PackStream, the encoding of Bolt's values.

The `neo4j` driver's codec is private and has no limits. This one does not recurse, and leaves dates, points and
nodes as plain structures, so that every value is encoded again exactly as it was meant.
"""

from __future__ import annotations

import struct
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any
from uuid import UUID

from cypherguard.errors import CypherGuardError


class ProtocolError(CypherGuardError):
    """The peer sent what Bolt does not allow, or passed a limit. The connection cannot go on."""


@dataclass(slots=True)
class Structure:
    """A message, or a value such as a node or a date. `tag` says which."""

    tag: int
    fields: list[Any]


_STRING, _LIST, _MAP, _STRUCTURE = 0x80, 0x90, 0xA0, 0xB0
_BYTES, _UUID = 0xCC, 0xE0
_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
_NUMBERS = {
    marker: struct.Struct(f">{code}")
    for marker, code in {0xC1: "d", 0xC8: "b", 0xC9: "h", 0xCA: "i", 0xCB: "q"}.items()
}
# The marker of each kind with a size of one byte. The next two markers have sizes of two and of four bytes.
_LONG_FORMS = {_BYTES: 0xCC, _STRING: 0xD0, _LIST: 0xD4, _MAP: 0xD8}
_SIZED = {first + step: (kind, 1 << step) for kind, first in _LONG_FORMS.items() for step in range(3)}


def unpack(data: bytes, max_depth: int = sys.maxsize, max_values: int = sys.maxsize) -> Any:
    """The one value that `data` holds."""
    try:
        return _unpack(data, max_depth, max_values)
    except (IndexError, struct.error):
        raise ProtocolError("The message ends in the middle of a value.") from None
    except UnicodeDecodeError:
        raise ProtocolError("A string is not UTF-8.") from None


def _unpack(data: bytes, max_depth: int, max_values: int) -> Any:
    at, values = 0, 1
    # The container that is being filled: its marker's kind, its tag, its items, and how many it still lacks.
    kind, tag, lacking = _LIST, 0, 1
    items: list[Any] = []
    around: list[tuple[int, int, list[Any], int]] = []
    value: Any
    while lacking or around:
        if not lacking:
            value = items if kind == _LIST else _as_map(items) if kind == _MAP else Structure(tag, items)
            kind, tag, items, lacking = around.pop()
        elif (marker := data[at]) < 0x80 or marker >= 0xF0:
            value, at = marker if marker < 0x80 else marker - 0x100, at + 1
        elif number := _NUMBERS.get(marker):
            value, at = number.unpack_from(data, at + 1)[0], at + 1 + number.size
        elif marker in _CONSTANTS:
            value, at = _CONSTANTS[marker], at + 1
        else:
            found, size, at = _header(data, at)
            if found in (_LIST, _MAP, _STRUCTURE):
                around.append((kind, tag, items, lacking))
                kind, items, lacking = found, [], size * 2 if found == _MAP else size
                if found == _STRUCTURE:
                    tag, at = data[at], at + 1
                if len(around) > max_depth:
                    raise ProtocolError(f"A value is nested more than {max_depth} deep.")
                if (values := values + lacking) > max_values:
                    raise ProtocolError(f"The message has more than {max_values:,} values.")
                continue
            if len(value := data[at : at + size]) < size:
                raise IndexError
            value, at = (
                value.decode() if found == _STRING else UUID(bytes=value) if found == _UUID else value,
                at + size,
            )
        items.append(value)
        lacking -= 1
    if at != len(data):
        raise ProtocolError("The message goes on after its last value.")
    return items[0]


def _header(data: bytes, at: int) -> tuple[int, int, int]:
    """The kind and the size of the value that starts here, and where its content starts."""
    if (marker := data[at]) < 0xC0:
        return marker & 0xF0, marker & 0x0F, at + 1
    if marker == _UUID:
        return _UUID, 16, at + 1
    if marker not in _SIZED:
        raise ProtocolError(f"No value starts with the byte {marker:#04x}.")
    kind, width = _SIZED[marker]
    if (end := at + 1 + width) > len(data):
        raise IndexError
    return kind, int.from_bytes(data[at + 1 : end], "big"), end


def _as_map(items: list[Any]) -> dict[str, Any]:
    keys = items[::2]
    if not all(type(key) is str for key in keys):
        raise ProtocolError("A key of a map is not a string.")
    if len(entries := dict(zip(keys, items[1::2], strict=True))) < len(keys):
        raise ProtocolError("A map has the same key twice.")
    return entries


def pack(root: object) -> bytes:
    out = bytearray()
    pending: list[Iterator[Any]] = [iter((root,))]
    while pending:
        for value in pending[-1]:
            if isinstance(value, str):
                encoded = value.encode()
                out += _marker(_STRING, len(encoded)) + encoded
            elif value is None or value is False or value is True:
                out.append(0xC0 if value is None else 0xC2 + value)
            elif isinstance(value, int):
                out += _integer(value)
            elif isinstance(value, float):
                out += struct.pack(">Bd", 0xC1, value)
            elif isinstance(value, bytes):
                out += _marker(_BYTES, len(value)) + value
            elif isinstance(value, UUID):
                out += bytes((_UUID,)) + value.bytes
            else:
                header, items = _container(value)
                out += header
                pending.append(items)
                break
        else:
            pending.pop()
    return bytes(out)


def _container(value: object) -> tuple[bytes, Iterator[Any]]:
    if isinstance(value, Structure):
        return bytes((_STRUCTURE + len(value.fields), value.tag)), iter(value.fields)
    if isinstance(value, list | tuple):
        return _marker(_LIST, len(value)), iter(value)
    if isinstance(value, Mapping):
        return _marker(_MAP, len(value)), chain.from_iterable(value.items())
    raise TypeError(f"PackStream has no encoding for {type(value).__name__}")


def _marker(kind: int, size: int) -> bytes:
    if size < 0x10 and kind != _BYTES:
        return bytes((kind + size,))
    step = 0 if size < 0x100 else 1 if size < 0x10000 else 2
    return bytes((_LONG_FORMS[kind] + step,)) + size.to_bytes(1 << step, "big")


def _integer(value: int) -> bytes:
    if -0x10 <= value < 0x80:
        return bytes((value & 0xFF,))
    bits = (value if value > 0 else ~value).bit_length()
    step = 0 if bits < 8 else 1 if bits < 16 else 2 if bits < 32 else 3
    return bytes((0xC8 + step,)) + value.to_bytes(1 << step, "big", signed=True)
