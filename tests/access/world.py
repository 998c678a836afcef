"""Small random graphs with three tenants, edges between them, shared nodes and hidden data."""

from cypherguard import GraphSchema, Policy
from cypherguard.policy import Scope

SCHEMA = GraphSchema(
    node_properties={
        "Person": {"name": "STRING", "born": "INTEGER", "salary": "INTEGER", "bio": "STRING", "tenant": "STRING"},
        "Company": {"name": "STRING", "salary": "INTEGER", "tags": "LIST<STRING>", "tenant": "STRING"},
        "Country": {"name": "STRING", "size": "INTEGER"},
        "Case": {"name": "STRING", "tenant": "STRING"},
    },
    relationship_properties={"KNOWS": {"since": "INTEGER", "trust": "INTEGER"}, "WORKS_AT": {"trust": "INTEGER"}},
    patterns=[
        ("Person", "KNOWS", "Person"),
        ("Person", "REPORTED", "Person"),
        ("Person", "WORKS_AT", "Company"),
        ("Person", "IN", "Country"),
        ("Company", "IN", "Country"),
        ("Company", "OWNS", "Company"),
        ("Person", "LINK", "Case"),
        ("Case", "LINK", "Company"),
    ],
)
SCOPE = Scope("tenant", {"Country"})
HIDDEN = {
    "hidden_labels": {"Case"},
    "hidden_relationship_types": {"REPORTED"},
    "hidden_properties": {"Person": {"salary", "bio"}, "KNOWS": {"trust"}},
}
INDEXES = (
    "CREATE FULLTEXT INDEX words FOR (n:Person|Company) ON EACH [n.name]",
    "CREATE FULLTEXT INDEX notes FOR ()-[r:KNOWS]-() ON EACH [r.note]",
    "CREATE FULLTEXT INDEX cases FOR (n:Case|Company) ON EACH [n.name]",
    "CREATE FULLTEXT INDEX bios FOR (n:Person) ON EACH [n.bio]",
    "CREATE VECTOR INDEX vectors FOR (n:Company) ON n.vector "
    "OPTIONS {indexConfig: {`vector.dimensions`: 2, `vector.similarity_function`: 'cosine'}}",
    "CREATE INDEX FOR (n:Person) ON (n.tenant)",
    "CALL db.awaitIndexes()",
)
_SIZES = {"Person": 4, "Company": 2, "Case": 1}


def roomy(**access):
    """A policy under which only the access rule refuses a read."""
    procedures = {"db.index.*"}
    limits = {"max_limit": 10**9, "max_rows": 10**6, "max_bytes": 10**15, "max_estimated_rows": 10**30, "timeout": 30}
    return Policy(require_limit=False, procedures=procedures, **limits, **access)


def prepare(server):
    server.reset()
    for statement in INDEXES:
        server.run(statement)


def load(server, random, *, tenants=("a", "b", "c"), overlapping=True):
    """With `overlapping`, some nodes have a second label that the schema does not tell of."""
    nodes = [({label}, tenant) for tenant in tenants for label, size in _SIZES.items() for _ in range(size)]
    nodes += [({"Country"}, None), ({"Country"}, tenants[-1]), ({"Person"}, None)]
    if overlapping:
        nodes += [({"Person", "Country"}, None), ({"Person", "Case"}, "a"), ({"Person", "Company"}, "a")]
    parts, parameters = [], {}
    for at, (labels, tenant) in enumerate(nodes):
        keys = {key: kind for label in sorted(labels) for key, kind in SCHEMA.node_properties[label].items()}
        parameters[f"n{at}"] = _values(random, keys) | {"tenant": tenant, "id": at, "vector": [1.0, at / 8]}
        parts.append(f"(n{at}:{':'.join(sorted(labels))} $n{at})")
    for start, kind, end in sorted(SCHEMA.patterns):
        for at, (labels, tenant) in enumerate(nodes):
            ends = [to for to, (others, _) in enumerate(nodes) if end in others]
            near = [to for to in ends if nodes[to][1] in (tenant, None)] or ends
            for options, chance in ((near, 0.8), (ends, 0.4)):
                if start in labels and random.random() < chance:
                    name = f"r{len(parts)}"
                    parameters[name] = _values(random, SCHEMA.relationship_properties[kind]) | {"note": "a"}
                    parts.append(f"(n{at})-[:`{kind}` ${name}]->(n{random.choice(options)})")
    server.run("MATCH (n) DETACH DELETE n")
    server.run(f"CREATE {', '.join(parts)}", **parameters)


def _values(random, keys):
    options = {"STRING": ["a", "b", "Ann", "a b"], "INTEGER": [0, 1, 2, 3, 42], "LIST<STRING>": [[], ["a"], ["a", "b"]]}
    return {key: random.choice(options[kind]) for key, kind in keys.items() if random.random() < 0.9}


def keep_tenant(server, tenant, shared):
    """What stays keeps its ids, so whole nodes can be compared."""
    foreign = "coalesce(n.tenant, '') <> $tenant AND none(label IN labels(n) WHERE label IN $shared)"
    server.run(f"MATCH (n) WHERE {foreign} DETACH DELETE n", tenant=tenant, shared=list(shared))


def change_hidden(server):
    """Give every hidden property another value or none, and replace the hidden nodes and relationships."""
    server.run(
        "MATCH (p:Person) WHERE p.id % 2 = 0 MATCH (c:Company) WHERE c.id % 3 = 1 "
        "CREATE (p)-[:LINK]->(:Case {name: 'b', tenant: 'a', id: -1})-[:LINK]->(c)"
    )
    server.run("MATCH (c:Case) WHERE c.id >= 0 DETACH DELETE c")
    server.run("MATCH (a)-[r:REPORTED]->(b) DELETE r WITH a, b WHERE a.id % 2 = 0 CREATE (b)-[:REPORTED]->(a)")
    other = "CASE WHEN {0} IS NULL THEN 1 WHEN {0} = 1 THEN null ELSE 3 - {0} END"
    server.run(f"MATCH (p:Person) SET p.salary = {other.format('p.salary')}")
    server.run("MATCH (p:Person) SET p.bio = CASE p.bio WHEN 'a' THEN 'b' WHEN 'b' THEN null ELSE 'a' END")
    server.run(f"MATCH ()-[r:KNOWS]->() SET r.trust = {other.format('r.trust')}")


def change_others(server, tenant):
    """Respell what other tenants hold, so that it becomes a near miss of what queries look for."""
    server.run(
        "MATCH (n) WHERE coalesce(n.tenant, '') <> $tenant AND NOT n:Country "
        "SET n.name = 'Anne', n.born = CASE WHEN n:Person THEN 1900 + n.id END",
        tenant=tenant,
    )
