"""Bounded writes against a real server. The tests run a few hundred; for a long run:

    python -m tests.writes.differential 10000

It starts a server of its own, or wipes and uses the one that NEO4J_TEST_URI names.
"""

import argparse
import contextlib
import os
import sys
from collections import Counter
from random import Random

import neo4j

from cypherguard import DatabaseError, GraphSchema, Neo4jDatabase, QueryRejected, Scope, Writes, validate
from tests.access.differential import Tally
from tests.access.world import roomy
from tests.servers.neo4j import Connection, Server
from tests.writes.forms import PARAMETERS, write_query

_ALL = {"Memory", "ABOUT"}
LIMITS = (
    Writes(create=_ALL | {"Note"}, update=_ALL, delete=_ALL, max_changes=20),
    Writes(create=_ALL, update={"Memory": {"text"}, "Note": True, "ABOUT": {"text"}}, delete=_ALL, max_changes=20),
    Writes(create=_ALL | {"Country"}, update=_ALL | {"Note", "Country"}, delete={"Note", *_ALL}, max_changes=30),
)
SCOPES = Scope("tenant"), Scope("tenant", {"Country"}), None, Scope("tenant", {"Country"})
_SNAPSHOT = """RETURN COLLECT { MATCH (n) RETURN [elementId(n), labels(n), properties(n)] },
    COLLECT { MATCH (a)-[r]->(b) RETURN [elementId(r), [type(r)], properties(r), elementId(a), elementId(b)] }"""


class World:
    """A random graph of three tenants. With `overlapping`, some of their nodes are shared as well."""

    def __init__(self, random, overlapping):
        kinds = ["Memory"] * 3 + ["Note", "Memory:Note", "Customer", "Customer", "Memory:Customer"]
        nodes = (
            [(labels, tenant) for tenant in "abc" for labels in kinds] + [("Country", None)] * 2 + [("Memory", None)]
        )
        nodes += [("Memory:Country", tenant) for tenant in ("a", "b", None)] * overlapping
        self.schema = GraphSchema(label_sets=[set(labels.split(":")) for labels, _ in nodes])
        self.values = {
            f"n{at}": {"id": random.randrange(3), "text": "t", "tenant": of} for at, (_, of) in enumerate(nodes)
        }
        parts = [f"(n{at}:{labels} $n{at})" for at, (labels, _) in enumerate(nodes)]
        for at, (_, tenant) in enumerate(nodes):
            near = [to for to, (_, of) in enumerate(nodes) if of in (tenant, None)]
            for kind, ends, share in (("ABOUT", near, 0.9), ("KNOWS", near, 0.3), ("ABOUT", range(len(nodes)), 0.2)):
                parts += [f"(n{at})-[:{kind}]->(n{random.choice(ends)})"] * (random.random() < share)
        self.text = f"CREATE {', '.join(parts)}"

    def load(self, server):
        server.run("MATCH (n) DETACH DELETE n")
        server.run(self.text, **self.values)
        with server.driver.session() as session:
            return snapshot(session)


def snapshot(runner):
    """Nodes and relationships by id, each with its labels or type, its properties and its ends."""
    return [{id_: (frozenset(names), *rest) for id_, names, *rest in part} for part in runner.run(_SNAPSHOT).single()]


def _is_visible(node, scope):
    return not scope or node[1].get("tenant") == "a" or not node[0].isdisjoint(scope.shared_labels)


def _is_own(node, scope):
    return not scope or (node[1].get("tenant") == "a" and node[0].isdisjoint(scope.shared_labels))


def _rights(labels, limits):
    keys = {key for key in ("text", "rank", None) if labels & limits.updating(key)}
    return keys, bool(labels.intersection(limits.delete))


def breaches(before, after, limits, scope):
    """Each difference between two graphs that the policy does not permit."""
    nodes = after[0] | before[0]
    count = 0
    for old, new, are_nodes in zip(before, after, (True, False), strict=True):
        for id_ in old.keys() | new.keys():
            was, now = old.get(id_), new.get(id_)
            if was == now:
                continue
            count += 1
            ends = (was or now)[2:]
            if not (are_nodes or now) and not all(end in after[0] for end in ends):
                continue  # it went with its node
            if was and now:
                keys = {key for key in was[1].keys() | now[1].keys() if was[1].get(key) != now[1].get(key)}
                keys |= {None} if was[0] != now[0] else set()
                listed = all(was[0] & limits.updating(key) for key in keys) and (was[0] ^ now[0]) <= limits.create
                listed = listed and _rights(was[0], limits) == _rights(now[0], limits)
            else:
                listed = was[0].intersection(limits.delete) if was else now[0] and now[0] <= limits.create
            if are_nodes:
                own = all(_is_own(each, scope) for each in (was, now) if each)
            else:
                own = all(_is_visible(nodes[end], scope) for end in ends) and any(
                    _is_own(nodes[end], scope) for end in ends
                )
            if not (listed and own):
                yield was, now
    if count > limits.max_changes:
        yield "over the cap"


def _contents(graph, scope):
    """What the tenant sees, without ids and without the property that only the rewrite adds."""
    nodes = {
        id_: str((sorted(node[0]), sorted((key, value) for key, value in node[1].items() if key != "tenant")))
        for id_, node in graph[0].items()
        if _is_visible(node, scope)
    }
    hops = [each for each in graph[1].values() if each[2] in nodes and each[3] in nodes]
    return Counter(
        [*nodes.values(), *((nodes[a], *kind, str(sorted(keys.items())), nodes[b]) for kind, keys, a, b in hops)]
    )


def alone(server, query, before, scope):
    """The tenant's own graph before and after the original, which is rolled back. None if that fails."""
    with server.driver.session() as session, session.begin_transaction() as transaction:
        foreign = [id_ for id_, node in before[0].items() if not _is_visible(node, scope)]
        transaction.run("MATCH (n) WHERE elementId(n) IN $foreign DETACH DELETE n", foreign=foreign).consume()
        try:
            start = snapshot(transaction)
            transaction.run(query, PARAMETERS).consume()
            return start, snapshot(transaction)
        except neo4j.exceptions.Neo4jError:
            return None
        finally:
            transaction.close()


def compare(server, count, seed=1, progress=None, batch=100):
    tally, seen, plain = Tally(), set(), roomy(read_only=False)
    server.reset()
    for turn in range(count // batch):
        random, limits, scope = Random(f"{seed} {turn}"), LIMITS[turn % 3], SCOPES[turn % 4]
        world = World(random, overlapping := turn % 4 == 3)
        db = Neo4jDatabase(driver=server.driver, schema=world.schema, policy=roomy(writes=limits, scope=scope))
        before = world.load(server)
        while tally.counts["queries"] < (turn + 1) * batch:
            if (query := write_query(random)) in seen or not validate(query, policy=plain).ok:
                continue
            seen.add(query)
            tally.counts["queries"] += 1
            if not db.check(query, PARAMETERS).ok:
                _refused(tally, server, query, before, limits, scope, sampled=random.random() < 0.2)
                continue
            expected = not overlapping and alone(server, query, before, scope)
            try:
                total = db.fetch(query, PARAMETERS, tenant=scope and "a").changes.total
            except (QueryRejected, DatabaseError) as error:
                total = None
                tally.counts[type(error).__name__] += 1
            with server.driver.session() as session:
                after = snapshot(session)
            if total is None:
                faults = ["it was stopped, and changed the graph"] * (after != before)
            else:
                tally.counts["ran"] += 1
                tally.counts["changed the graph"] += after != before
                faults = [*breaches(before, after, limits, scope), *["over the cap"] * (total > limits.max_changes)]
                if expected:
                    tally.counts["compared with the original"] += 1
                    ours, theirs = _contents(after, scope), _contents(expected[1], None)
                    faults += [(ours - theirs, theirs - ours)] * (ours != theirs)
            tally.wrong += [(query, turn, faults)] * bool(faults)
            before = before if after == before else world.load(server)
        if progress:
            progress(tally)
    return tally


def _refused(tally, server, query, before, limits, scope, sampled):
    """A refused write that does only what is permitted, on this graph, was refused for want of a proof."""
    tally.counts["refused"] += 1
    if sampled and (graphs := alone(server, query, before, scope)):
        start, end = graphs
        for id_ in end[0].keys() - start[0].keys():
            end[0][id_][1].setdefault("tenant", "a")
        tally.counts["refused and sampled"] += 1
        # A node that is deleted before its relationships would fail the commit.
        commits = all(node in end[0] for hop in end[1].values() for node in hop[2:])
        if commits and start != end and not any(breaches(start, end, limits, scope)):
            tally.counts["of those, harmless here"] += 1
            tally.refused.append(query)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    uri = os.environ.get("NEO4J_TEST_URI")
    with contextlib.closing(Connection(uri) if uri else Server().start()) as server:
        tally = compare(
            server, args.count, args.seed, lambda so_far: print(dict(so_far.counts), so_far.wrong[-1:], flush=True)
        )
    print(*(f"harmless here: {query}" for query in tally.refused[:40]), sep="\n")
    print(*(f"wrong: {found}" for found in tally.wrong), f"wrong: {len(tally.wrong)}", sep="\n")
    sys.exit(bool(tally.wrong))


if __name__ == "__main__":
    main()
