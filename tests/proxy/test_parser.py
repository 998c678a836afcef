import random
from collections import Counter

import pytest

from cypherguard.database.bolt.messages import Tag, message, parse_request
from cypherguard.database.bolt.packstream import ProtocolError, Structure, pack, unpack
from tests.proxy import fuzz


def test_damaged_messages_are_refused_or_read_as_the_driver_reads_them():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(2000):
        fuzz.try_one(rng, outcomes)
    assert min(outcomes["accepted"], outcomes["refused"]) > 400


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xb1\x3f\xa2\x81n\x01\x81n\x02", "same key twice"),
        (b"\xb3\x10\x81\xff\xa0\xa0", "not UTF-8"),
        (b"\xb3\x10\x80\xa1\x81a" + b"\x91" * 200 + b"\x01\xa0", "nested more than 100"),
        (b"\xb3\x10\x80\xa1\x81a\xd6\x7f\xff\xff\xff", "more than 1,024 values"),
        (b"\xb3\x10\xd2\x7f\xff\xff\xff", "ends in the middle"),
        (b"\xb0\x0f\x01", "goes on after"),
        (b"\xb0\x55", "no request with the tag 0x55"),
        (message(Tag.SUCCESS, {}), "no request with the tag 0x70"),
        (message(Tag.TELEMETRY, 1), "Bolt 5.3 has no request"),
        (message(Tag.RUN, "RETURN 1", {}), "RUN has 3 fields"),
        (message(Tag.BEGIN, {"tx_timeout": True}), "tx_timeout must be of type int"),
        (message(Tag.PULL, {"n": -2}), "must be positive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_names_its_fault(data, cause):
    with pytest.raises(ProtocolError, match=cause):
        parse_request(data, (5, 3), 8192)


def test_unknown_settings_are_dropped():
    parsed = parse_request(message(Tag.BEGIN, {"db": "a", "mode": None, "tx_type": "IMPLICIT"}), (5, 8), 8192)
    assert parsed == Structure(Tag.BEGIN, [{"db": "a"}])


def test_a_server_may_nest_values_deeper_than_python_recurses():
    data = b"\x91" * 5000 + b"\x01"
    assert pack(unpack(data)) == data
