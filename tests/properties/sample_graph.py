"""A small graph that fits a schema, with the two indexes that generated reads may name."""

from datetime import date

from cypherguard.syntax import quote_name

_VALUES = {
    "STRING": ("a", "b", "", "DELETE", "a b"),
    "INTEGER": (1, 0, 2, 42, -1),
    "FLOAT": (1.5, 0.5, 2.0),
    "BOOLEAN": (True, False),
    "DATE": (date(2020, 1, 31), date(1999, 3, 1)),
    "LIST<STRING>": (["a"], ["b", "a"], []),
    "LIST<INTEGER>": ([1], [2, 3, 1], []),
}
_NODES_OF_A_LABEL = 4


def populate(server, schema, choose, *, backwards=False):
    """Replace whatever the server holds. A fifth of the values are missing. `backwards` changes the storage order."""

    def properties(types):
        return {key: choose.pick(_VALUES[kind]) for key, kind in types.items() if kind in _VALUES and choose.below(5)}

    server.reset()
    ids, step = {}, -1 if backwards else 1
    for label, types in schema.node_properties.items():
        create = f"UNWIND $rows AS row CREATE (n:{quote_name(label)}) SET n = row RETURN elementId(n) AS id"
        rows = server.run(create, rows=[properties(types) for _ in range(_NODES_OF_A_LABEL)][::step])
        ids[label] = [row["id"] for row in rows][::step]
    for start, name, end in sorted(schema.patterns):
        types = schema.relationship_properties[name]
        server.run(
            "UNWIND $rows AS row MATCH (a), (b) WHERE elementId(a) = row[0] AND elementId(b) = row[1] "
            f"CREATE (a)-[r:{quote_name(name)}]->(b) SET r = row[2]",
            rows=[[choose.pick(ids[start]), choose.pick(ids[end]), properties(types)] for _ in range(3)][::step],
        )
    server.run("CREATE FULLTEXT INDEX words FOR (n:Indexed) ON EACH [n.text]")
    server.run("CREATE VECTOR INDEX vectors FOR (n:Indexed) ON n.vector")
    server.run("CALL db.awaitIndexes()")


def contents(server):
    nodes = "MATCH (n) RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS own ORDER BY id"
    links = "MATCH (a)-[r]->(b) RETURN elementId(r) AS id, elementId(a) AS a, elementId(b) AS b, r {.*} ORDER BY id"
    return server.run(nodes), server.run(links), server.run("SHOW INDEXES YIELD name")
