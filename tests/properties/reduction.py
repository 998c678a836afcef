"""Sort disagreements by what was said of them, and cut one down to its smallest form."""

import re
from collections import defaultdict

from cypherguard import validate
from tests.properties.mutations import words_of
from tests.properties.referee import POLICIES, complaint


def sort_of(found):
    """The kind and the two verdicts, without the names and places in them."""
    return found.kind, re.sub(r"`.*?`|\(line.*|\d+", "", found.server)[:32], found.gate.partition(":")[0]


def grouped(disagreements):
    """Lists of one sort each, shortest query first."""
    groups = defaultdict(list)
    for found in sorted(disagreements, key=lambda found: len(found.query)):
        groups[sort_of(found)].append(found)
    return [groups[sort] for sort in sorted(groups)]


def reduced(referee, found):
    """Drops runs of tokens while the sort stays. The gate is asked first, because it is far cheaper."""

    def verdict(query):
        fault = complaint(validate(query, policy=POLICIES[found.version]))
        return fault and fault.code

    wanted, words = verdict(found.query), words_of(found.query, found.version)
    for size in (*range(min(len(words) - 1, 24), 0, -1), 3, 2, 1):
        at = 0
        while at + size <= len(words):
            fewer = words[:at] + words[at + size :]
            query = "".join(fewer).strip()
            again = verdict(query) == wanted and referee.judge(query, found.version, run=True)
            if again and sort_of(again) == sort_of(found):
                found, words = again, fewer
            else:
                at += 1
    return found
