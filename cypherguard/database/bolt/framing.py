"""Bolt's chunks: each has a size of two bytes, and an empty one ends the message."""

from __future__ import annotations

_LARGEST_CHUNK = 0xFFFF

KEEP_ALIVE = b""  # an empty chunk between two messages


def framed(message: bytes) -> bytes:
    if 0 < len(message) <= _LARGEST_CHUNK:
        return len(message).to_bytes(2, "big") + message + b"\0\0"
    chunks = (message[at : at + _LARGEST_CHUNK] for at in range(0, len(message), _LARGEST_CHUNK))
    return b"".join(len(chunk).to_bytes(2, "big") + chunk for chunk in chunks) + b"\0\0"


class MessageSplitter:
    """Finds the messages in a stream of bytes, however the network has cut it."""

    def __init__(self) -> None:
        self._unread = bytearray()
        self._message = bytearray()

    @property
    def incomplete(self) -> int:
        """How many bytes have come of a message that has not ended."""
        return len(self._message) + max(len(self._unread) - 2, 0)

    def feed(self, data: bytes) -> list[bytes]:
        """The messages that end in `data`."""
        unread, message, found, at = self._unread, self._message, [], 0
        unread += data
        total = len(unread)
        while at + 2 <= total and (end := at + 2 + (unread[at] << 8 | unread[at + 1])) <= total:
            if end == at + 2:
                found.append(bytes(message))
                message.clear()
            else:
                message += unread[at + 2 : end]
            at = end
        del unread[:at]
        return found
