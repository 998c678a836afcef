"""Bolt's messages, and the parser of those that a client sends."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

from cypherguard.database.bolt.packstream import ProtocolError, Structure, pack, unpack
from cypherguard.database.bolt.versions import WITH_LOGON, WITH_TELEMETRY, Version

Metadata = dict[str, Any]

MAX_DEPTH = 100
# A decoded value takes far more memory than its bytes, so a limit on bytes is also one on values.
BYTES_PER_VALUE = 8


class Tag(IntEnum):
    HELLO = 0x01
    GOODBYE = 0x02
    RESET = 0x0F
    RUN = 0x10
    BEGIN = 0x11
    COMMIT = 0x12
    ROLLBACK = 0x13
    DISCARD = 0x2F
    PULL = 0x3F
    TELEMETRY = 0x54
    ROUTE = 0x66
    LOGON = 0x6A
    LOGOFF = 0x6B
    SUCCESS = 0x70
    RECORD = 0x71
    IGNORED = 0x7E
    FAILURE = 0x7F


# A dict gives the keys that are kept of a map, each with its type. Other keys are dropped: we cannot know what they do.
_USER = {"db": str, "imp_user": str}
_NOTIFICATIONS = {
    "notifications_minimum_severity": str,
    "notifications_disabled_categories": list,
    "notifications_disabled_classifications": list,
}
_TRANSACTION = {"bookmarks": list, "tx_timeout": int, "tx_metadata": dict, "mode": str, **_USER, **_NOTIFICATIONS}
_STREAM = {"n": int, "qid": int}
CREDENTIALS = {"scheme": str, "principal": str, "credentials": str, "realm": str, "parameters": dict}
_HELLO = {"user_agent": str, "bolt_agent": dict, "routing": dict, "patch_bolt": list, **_NOTIFICATIONS, **CREDENTIALS}
_FIELDS: dict[int, tuple[Any, ...]] = {
    Tag.HELLO: (_HELLO,),
    Tag.LOGON: (CREDENTIALS,),
    Tag.RUN: (str, dict, _TRANSACTION),
    Tag.BEGIN: (_TRANSACTION,),
    Tag.PULL: (_STREAM,),
    Tag.DISCARD: (_STREAM,),
    Tag.ROUTE: (dict, list, _USER),
    Tag.TELEMETRY: (int,),
    **dict.fromkeys((Tag.GOODBYE, Tag.RESET, Tag.COMMIT, Tag.ROLLBACK, Tag.LOGOFF), ()),
}
_SINCE: dict[int, Version] = {Tag.LOGON: WITH_LOGON, Tag.LOGOFF: WITH_LOGON, Tag.TELEMETRY: WITH_TELEMETRY}


def message(tag: Tag, *fields: object) -> bytes:
    return pack(Structure(tag, list(fields)))


def tag_of(data: bytes) -> int | None:
    """A message's tag, without decoding it."""
    return data[1] if len(data) > 1 else None


def parse_request(data: bytes, version: Version, max_bytes: int) -> Structure:
    """A request that this version of Bolt has, with fields of the right types. Raises `ProtocolError` otherwise."""
    request = unpack(data, MAX_DEPTH, max_bytes // BYTES_PER_VALUE)
    if not isinstance(request, Structure):
        raise ProtocolError("A message must be a structure.")
    if request.tag not in _FIELDS or version < _SINCE.get(request.tag, version):
        raise ProtocolError(f"Bolt {version[0]}.{version[1]} has no request with the tag {request.tag:#04x}.")
    tag, expected = Tag(request.tag), _FIELDS[request.tag]
    if len(request.fields) != len(expected):
        raise ProtocolError(f"{tag.name} has {len(expected)} fields, not {len(request.fields)}.")
    fields = [
        _checked(value, kind, f"A field of {tag.name}") for value, kind in zip(request.fields, expected, strict=True)
    ]
    if tag in (Tag.PULL, Tag.DISCARD) and not (fields[0].get("n", 0) > 0 or fields[0].get("n") == -1):
        raise ProtocolError(f"The n of {tag.name} must be positive, or -1 for all records.")
    return Structure(tag, fields)


def _checked(value: Any, expected: Any, name: str) -> Any:
    if isinstance(expected, dict):
        entries = _checked(value, dict, name).items()
        return {
            key: _checked(item, expected[key], key) for key, item in entries if key in expected and item is not None
        }
    if type(value) is not expected:
        raise ProtocolError(f"{name} must be of type {expected.__name__}.")
    return value
