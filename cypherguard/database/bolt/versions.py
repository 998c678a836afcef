"""The versions of Bolt, and how a handshake writes them."""

from __future__ import annotations

from collections.abc import Collection

Version = tuple[int, int]

MAGIC = b"\x60\x60\xb0\x17"
# In place of a version, this asks for a manifest: the server lists its versions, and the client chooses.
MANIFEST = b"\x00\x00\x01\xff"
NO_VERSION = bytes(4)

# No server speaks 5.5. A later version may add a way to run a query, so each is added only after it has been read.
SUPPORTED = frozenset({(4, 4), *((5, minor) for minor in range(9) if minor != 5), (6, 0), (6, 1)})

WITH_LOGON = (5, 1)
WITH_NOTIFICATION_FILTERS = (5, 2)
WITH_TELEMETRY = (5, 4)
WITH_GQL_STATUSES = (5, 6)
WITH_GQL_ERRORS = (5, 7)


def slots(data: bytes) -> list[bytes]:
    return [data[at : at + 4] for at in range(0, len(data) - 3, 4)]


def supported_in(data: bytes) -> frozenset[Version]:
    """Each four bytes name a major and a minor version, and how many minor versions below it are meant too."""
    return SUPPORTED.intersection(
        (major, minor - step) for _, below, minor, major in slots(data) for step in range(below + 1)
    )


def encoded(version: Version) -> bytes:
    return bytes((0, 0, version[1], version[0]))


def proposal(versions: Collection[Version], manifest: bool) -> bytes:
    """A client's first bytes, with one range for each major version. The answer may lie in a gap of a range."""
    ranges = [MANIFEST] if manifest else []
    for major in sorted({major for major, _ in versions}, reverse=True):
        minors = [minor for each, minor in versions if each == major]
        ranges.append(bytes((0, max(minors) - min(minors), max(minors), major)))
    return MAGIC + b"".join(ranges).ljust(16, b"\0")


def manifest_of(versions: Collection[Version]) -> bytes:
    """A server's list of its versions. It offers no capabilities."""
    return MANIFEST + bytes((len(versions),)) + b"".join(map(encoded, sorted(versions, reverse=True))) + b"\0"
