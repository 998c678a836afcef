"""Fuzz the parser of a client's bytes: framing, PackStream and requests.

    python -m tests.proxy.fuzz --seconds 3600 --memory 512

Each input is a damaged stream of requests. It must be refused with a `ProtocolError`, or else the `neo4j` driver's
own decoder must read the same values from it, and from what the proxy would send on.
"""

import argparse
import itertools
import random
import resource
import struct
import time
from collections import Counter
from uuid import UUID

from neo4j._codec.packstream import Structure as TheirStructure
from neo4j._codec.packstream.v1 import UnpackableBuffer
from neo4j._codec.packstream.v2 import Unpacker

from cypherguard.database.bolt import versions
from cypherguard.database.bolt.framing import MessageSplitter, framed
from cypherguard.database.bolt.messages import Tag, message, parse_request
from cypherguard.database.bolt.packstream import ProtocolError, Structure, pack, unpack

MAX_BYTES = 1 << 20
SIZES = [0, 1, 15, 16, 255, 256]
INTEGERS = [sign * (1 << bits) + step for bits in (0, 4, 7, 15, 31, 62) for sign in (1, -1) for step in (-1, 0, 1)]
MARKERS = [*range(0xC0, 0xE2), 0x80, 0x8F, 0x90, 0x91, 0x9F, 0xA0, 0xA1, 0xAF, 0xB0, 0xB1, 0xBF, 0x00, 0xFF]


def value(rng, depth=0):
    kind = rng.randrange(11 if depth < 3 else 8)
    if kind < 2:
        return rng.choice([None, True, False, -(1 << 63), (1 << 63) - 1, *INTEGERS])
    if kind < 4:
        return struct.unpack(">d", rng.randbytes(8))[0]
    if kind < 6:
        return rng.choice("aé\0😀") * (rng.choice([65535, 65536]) if rng.random() < 0.002 else rng.choice(SIZES))
    if kind < 8:
        return rng.randbytes(rng.choice(SIZES)) if kind == 6 else UUID(bytes=rng.randbytes(16))
    items = [value(rng, depth + 1) for _ in range(rng.choice([0, 1, 2, 3, 15 if depth else 17]))]
    if kind == 8:
        return {f"k{at}": item for at, item in enumerate(items)}
    return items if kind == 9 else Structure(rng.choice(b"DENPRVXY"), items[:15])


def request(rng):
    extra = {"db": "neo4j", "mode": "r", "tx_timeout": 5, "bookmarks": ["b"], "tx_metadata": {"a": 1}, "other": 1}
    if rng.random() < 0.2:
        extra[rng.choice(list(extra))] = value(rng)
    if rng.random() < 0.5:
        return message(Tag.RUN, "RETURN $a", {"a": value(rng)}, extra)
    login = {"scheme": "basic", "principal": "ann", "credentials": "x"}
    forms = [
        (Tag.HELLO, {"user_agent": "a/1", "routing": {"address": "a:1"}, **login}),
        (Tag.LOGON, login),
        (Tag.BEGIN, extra),
        (rng.choice([Tag.PULL, Tag.DISCARD]), {"n": rng.choice(INTEGERS), "qid": -1}),
        (Tag.ROUTE, {"address": "a:1"}, [], extra),
        (Tag.TELEMETRY, 1),
        (rng.choice(list(Tag)),),
    ]
    return message(*rng.choice(forms))


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([0, 1, 1, 2, 8])):
        at = rng.randrange(len(data) + 1)
        span = rng.choice([0, 1, 1, 4, 40])
        data[at : at + span] = rng.choice(
            [
                b"",
                rng.randbytes(span),
                bytes([rng.choice(MARKERS)]),
                bytes([rng.choice(MARKERS)]) + rng.choice([b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\0\0\0\1"]),
                rng.choice([b"\x91", b"\xa1\x81a", b"\xb1N"]) * rng.choice([90, 101, 5000]),
                data[rng.randrange(len(data) + 1) :][:40],
            ]
        )
    return bytes(data)


def theirs(data):
    return Unpacker(UnpackableBuffer(data)).unpack()


def plain(item):
    """A form in which values from either decoder compare, with NaN equal to itself and 1 unequal to True."""
    if isinstance(item, Structure | TheirStructure):
        return "structure", item.tag if isinstance(item.tag, int) else item.tag[0], plain(list(item.fields))
    if isinstance(item, dict):
        return {key: plain(each) for key, each in item.items()}
    if isinstance(item, list):
        return [plain(each) for each in item]
    return type(item), struct.pack(">d", item) if isinstance(item, float) else item


def try_one(rng, outcomes):
    versions.supported_in(rng.randbytes(16))
    sent = [damaged(rng, request(rng)) for _ in range(rng.randint(1, 3))]
    intact = b"".join(map(framed, sent))
    stream = damaged(rng, intact) if rng.random() < 0.2 else intact
    cuts = [0, *sorted(rng.randrange(len(stream) + 1) for _ in range(rng.randrange(6))), len(stream)]
    splitter = MessageSplitter()
    found = [each for start, end in itertools.pairwise(cuts) for each in splitter.feed(stream[start:end])]
    assert found == (sent if stream is intact else MessageSplitter().feed(stream))
    for data in found:
        try:
            parsed = parse_request(data, rng.choice(sorted(versions.SUPPORTED)), MAX_BYTES)
        except ProtocolError:
            outcomes["refused"] += 1
        else:
            assert plain(unpack(data)) == plain(theirs(data)), data
            assert plain(theirs(pack(parsed))) == plain(parsed), data
            outcomes["accepted"] += 1


def main():
    parser = argparse.ArgumentParser(description="Fuzz the proxy's message parser.")
    parser.add_argument("--seconds", type=float, default=3600)
    parser.add_argument("--memory", type=int, default=512, help="the cap on the address space, in MB")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (args.memory << 20, args.memory << 20))
    rng, outcomes, end = random.Random(args.seed), Counter(), time.monotonic() + args.seconds
    while time.monotonic() < end:
        try_one(rng, outcomes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"No fault in {dict(outcomes)}; {time.process_time():.0f} s of processor time; peak memory {peak} MB")


if __name__ == "__main__":
    main()
