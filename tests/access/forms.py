"""Generated reads where `cypherguard.strategies` is thin: open patterns, paths, indexes and side doors.

Each is a small grammar. `<name>` stands for one of that name's options, and every result has one right answer.
"""

import re

_PATTERNS = {
    "labels": ["", "", ":Person", ":Person", ":Person", ":Company", ":Country", ":Person|Company", ":Company|Country"],
    "test": ["", "", "", "", " {name: 'a'}", " {tenant: 'b'}", " {tenant: 'a'}"],
    "types": ["", ":KNOWS", ":KNOWS", ":KNOWS|WORKS_AT", ":IN", ":LINK", ":OWNS|WORKS_AT", ":KNOWS|IN"],
    "a": ["(a<labels><test>)", "(a:Person)", "(a:!Company)", "(a:Person WHERE a.born > 0 OR a.name = 'a')"],
    "b": ["(b<labels><test>)", "(b<labels>)"],
    "any": ["(<labels><test>)", "(<labels>)", "()"],
    "hop": ["-[<types>]->", "<-[<types>]-", "-[<types>]-"],
    "length": ["*2", "*..2", "*0..2", "*2..3", "*0..1", "*1..3"],
    "star": ["-[<types><length>]->", "-[<types><length>]-", "<-[rs<types><length>]-"],
    "times": ["{2}", "{1,2}", "{0,2}", "{1,3}"],
    "repeat": ["<hop><times>", " (<any><hop><any>)<times> ", " ((x)<hop>(y<labels>) WHERE x.id <> y.id)<times> "],
    "link": ["<hop>", "<star>", "<repeat>", "<hop><any><hop>", "<hop><any><star>", "<repeat><any><hop>"],
    "plain": ["<hop>", "-[<types><length>]-", "<hop><any><hop>", "<hop><any>-[<types><length>]->"],
    "every": ["ALL SHORTEST", "SHORTEST 2 GROUPS"],
    "one": ["ANY SHORTEST", "SHORTEST 1", "SHORTEST 2"],
    "far": ["-[<types>*]-", "-[<types>*..4]->", "<hop>+", " (()<hop>(<labels>))+ ", "<hop><any>-[<types>*0..]-"],
    "along": ["", "", " WHERE all(x IN nodes(p) WHERE x:Person)", " WHERE all(r IN relationships(p) WHERE r:KNOWS)"],
    "ids": ["[n IN nodes(p) | n.id] AS ids", "p", "length(p), count(*)", "*", "[r IN relationships(p) | type(r)]"],
    "ends": ["a.id, b.id", "*", "DISTINCT *", "count(*)", "b, count( * )", "*, 1 + 1", "DISTINCT b.name"],
    "inside": [
        "COUNT { (a)<link><any> }",
        "EXISTS { MATCH (a)<link><any> RETURN * }",
        "COUNT { MATCH (a)<hop><any><hop>(z) RETURN DISTINCT * }",
        "COUNT { MATCH <any><hop>(a) WITH *, count(*) AS k WHERE k > 0 RETURN k }",
        "size([(a)<plain>(z) | z.id])",
        "size([q = (a)<plain><any> WHERE length(q) > 0 | 1])",
        "exists((a)<plain><any>)",
        "CASE WHEN NOT (a)<plain><any> THEN 1 END",
        "COLLECT { MATCH (a)<link>(z) RETURN z.id ORDER BY z.id }",
        "COUNT { <any> }",
        "COUNT { CALL () { MATCH (a) RETURN a.id AS i } RETURN i }",
    ],
    "count": ["COUNT { (a)<hop><any> }", "size([(a)<hop><any> | 1])", "COUNT { <any> }"],
    "hits": [
        "CALL db.index.fulltext.queryNodes('<index>', '<word>') YIELD node AS a",
        "CALL db.index.fulltext.queryNodes('<index>', '<word>') YIELD node AS a WHERE a:Company OR a.born > 0",
        "CALL db.index.vector.queryNodes('vectors', 100, [1.0, 0.5]) YIELD node AS a",
        "CALL db.index.fulltext.queryRelationships('notes', 'a') YIELD relationship AS r WITH endNode(r) AS a",
    ],
    "index": ["words", "words", "cases"],
    "word": ["a", "b", "Ann OR b"],
    "query": [
        "MATCH <a><link><b> RETURN <ends>",
        "MATCH <a><link><b> RETURN <ends>",
        "MATCH p = <a><link><b><along> RETURN <ids>",
        "MATCH <a> OPTIONAL MATCH (a)<link><any><hop><b> RETURN <ends>",
        "MATCH <a><hop><any> WITH DISTINCT * MATCH (a)<link><b> RETURN <ends>",
        "MATCH <a><hop><any> WITH *, count(*) AS k RETURN *",
        "MATCH <any><hop><any> WITH DISTINCT * RETURN count(*)",
        # Whether the server finds a shortest undirected way from a node to itself depends on the plan that it picks.
        "MATCH p = <every> <a><far><b><along> WITH * WHERE a <> b RETURN a.id, b.id, length(p), count(*)",
        "MATCH p = <one> <a><far><b> WHERE a <> b RETURN a.id, b.id, length(p)",
        "MATCH <a>, <b> WHERE a <> b MATCH p = shortestPath((a)-[<types>*]-(b))<along> RETURN a.id, b.id, length(p)",
        "MATCH p = allShortestPaths(<a>-[<types>*0..4]-<b>)<along> RETURN <ids>",
        "MATCH <a>, <b> WHERE a <> b RETURN a.id, b.id, length(shortestPath((a)-[<types>*..5]-(b)))",
        "MATCH <a>, <b> WHERE a <> b RETURN a.id, b.id, size(allShortestPaths((a)-[<types>*]->(b)))",
        "MATCH <a> RETURN a.id, <inside>",
        "MATCH <a> WHERE (a)<plain><any> RETURN a.id, <inside> AS v",
        "MATCH <a> RETURN DISTINCT COUNT { (a)--() }, a.name ORDER BY COUNT { (a)--() }",
        "MATCH <a> CALL (a) { MATCH (a)<hop><any><hop><b> RETURN * } RETURN <ends>",
        "MATCH <a> CALL { WITH a MATCH (a)<link><any> RETURN count(*) AS k } RETURN *",
        "MATCH <a>-[r<types>]-<any> RETURN startNode(r).id, endNode(r) UNION MATCH <any>-[r]->(:Country) "
        "RETURN startNode(r).id, endNode(r)",
        "MATCH <a> MATCH (a)<hop>(b<labels> WHERE b.id % 3 < <count>) RETURN a.id, b.id",
        "MATCH <a> MATCH (a)-[r WHERE <count> > 1]->{1,2}<b> RETURN a.id, b.id",
        "MATCH <a> MATCH (a) ((x)<hop>(y) WHERE <count> > 1){1,2} <b> RETURN a.id, b.id",
        "MATCH <a> UNWIND range(0, <count>) AS i RETURN a.id, sum(i + <count>)",
        "<hits> RETURN a.id, <inside>",
        "<hits> MATCH (a)<link><b> RETURN a.id, b.id",
        "CALL db.index.fulltext.queryNodes('<index>', '<word>') YIELD score RETURN count(*)",
    ],
}

# Something is found as `e`, carried by some way to `v`, and read.
_DOORS = {
    **_PATTERNS,
    "find": [
        "MATCH (e:Person)",
        "MATCH (e:Company)",
        "MATCH (e<labels>)",
        "MATCH (e) WHERE e:Company",
        "MATCH (e:Person|Company) WHERE NOT e:Person",
        "MATCH (e:Person|Company) OPTIONAL MATCH (e:Company)",
        "MATCH (e:Person|Company) MATCH (e:Company)",
        "MATCH (:Person)<hop>(e)",
        "MATCH (:Company)<link>(e<labels>)",
        "MATCH (<labels>)-[e<types>]->(<labels>)",
        "MATCH (:Person)-[e:WORKS_AT]->(:Company)",
        "MATCH (:Person)-[e]->(:Person) WHERE type(e) <is> ",
        "MATCH (:Person)-[r<types>]->(<labels>) WITH <end>(r) AS e",
        "MATCH p = (<labels>)<link>(<labels>)<along> UNWIND <part>(p) AS e",
        "MATCH (:Company) ((xs:Company)-[:OWNS]->(ys))<times> (:Company) UNWIND ys AS e",
        "CALL () { MATCH (e:Company) RETURN e UNION MATCH (e<labels>) RETURN e }",
        "MATCH (c:Company) CALL { MATCH (c<labels>) RETURN c AS e }",
        "MATCH (c:Company), (d:Person) WITH d AS c, c AS d WITH <either> AS e",
        "<hits> WITH a AS e",
    ],
    "is": ["= 'KNOWS'", "= 'REPORTED'", "<> 'KNOWS'", "IN ['KNOWS', 'REPORTED']"],
    "end": ["startNode", "endNode"],
    "part": ["nodes", "relationships"],
    "either": ["c", "d", "coalesce(c, d)", "CASE WHEN c.id > 2 THEN c ELSE d END", "[c, d][c.id % 2]"],
    "same": [
        *["e"] * 6,
        *("[<same>][0]", "head([<same>])", "{k: <same>}.k", "{k: <same>}['k']", "coalesce(null, <same>)"),
        *("last([] + <same>)", "[x IN [<same>] | x][-1]", "reverse([<same>])[0..1][0]", "nullIf(<same>, 1)"),
        *("CASE WHEN true THEN <same> END", "reduce(t = null, x IN [1] | <same>)", "properties({k: <same>}).k"),
        *("reduce(t = [<same>], x IN [1] | t[0])", "head(COLLECT { RETURN <same> AS w })", "{k: <same>}[toLower('K')]"),
        *(
            "{a: {b: [{c: [<same>]}]}}.a.b[0].c[0]",
            "[x IN [{k: <same>}] | x {.*}][0].k",
            "[x IN [<same>] | x {x}][0].x",
        ),
    ],
    "carry": [
        "WITH <same> AS v",
        "WITH <same> AS v",
        "UNWIND [<same>] AS v",
        "WITH collect(<same>) AS vs UNWIND vs AS v",
        "WITH e, max(<same>) AS v",
        "CALL (e) { RETURN <same> AS v }",
        "CALL { WITH e RETURN <same> AS v }",
        "WITH * WITH DISTINCT <same> AS v",
        # An aggregate gives a row even where the MATCH before it found nothing, so that MATCH proves nothing.
        "CALL (e) { MATCH (e:!Person) WITH <merged> RETURN <same> AS v }",
    ],
    "key": ["salary", "salary", "trust", "name", "name", "since"],
    "read": [
        *("v.<key>", "v.<key>", "v['<key>']", "v[toLower('<key>')]", "v {.<key>}", "v {.*}", "properties(v)", "v"),
        *("size(keys(v))", "[v, {k: v}]", "v.<key> IS NULL", "v = v", "valueType(v)", "isEmpty(v {.<key>})"),
        *("any(k IN keys(v) WHERE v[k] = 2)", "v {.name, k: v.<key>}", "toStringOrNull(v)", "v:<name>"),
        *(
            "size(v)",
            "v + {}",
            "'' + v",
            "[k IN v | 1]",
            "v = {name: 'a', salary: 2}",
            "2 IN v",
            "v[0]",
            "type(v) = '<name>'",
        ),
        *("v:$('<name>')", "COUNT { (w:Person {<key>: 2}) WHERE w = v }", "[w IN [v] WHERE w.<key> > 1 | 1]"),
    ],
    "name": ["Person", "Case", "Company", "REPORTED"],
    "merged": ["count(*) AS k", "*, count(*) AS k", "*", "DISTINCT 1 AS k"],
    # Each column is named by its text, and a variable of that name stands before it.
    "column": [
        f"WITH e, null AS `{text}` UNWIND range(0, 3) AS g RETURN g, e.id, {text} "
        f"ORDER BY abs(`{text}`{inside}<lookup> - g), g, elementId(e) LIMIT 3"
        for text, inside in (("[e]", "[0]"), ("{k: e}", ".k"), ("coalesce( e )", ""), ("([e][0])", ""))
    ],
    "lookup": [".<key>", "[toLower('<key>')]", "['sal' + 'ary']"],
    "odd": ["`  UNNAMED0`", "`  e@0`", "` 30`", "_s1", "_s0_1", "anon_0", "`1+1`", "`e.id`"],
    "parameter": ["$index", "$` index`", "$`  AUTOSTRING0`", "$`  AUTOSTRING1`", "$autostring_0"],
    "option": [
        "runtime=slotted",
        "runtime=interpreted",
        "replan=force",
        "debug=tostring",
        "debug=tostring debug=<dump>",
    ],
    "dump": ["logicalplan", "querygraph", "ast"],
    "names": [
        "<find> <column>",
        "<find> WITH e AS <odd> RETURN *, 1+1",
        "<find> WITH e AS <odd> MATCH (:Person)<hop>(:Person) RETURN *",
        "WITH 'bios' AS name CALL db.index.fulltext.queryNodes(<parameter>, '<word>') YIELD node RETURN name, node.id",
        "CYPHER <option> <find> RETURN e.id",
    ],
    "query": [
        "<find> <carry> RETURN <read> AS result",
        "<find> <carry> RETURN <read> AS result",
        "<find> <carry> WITH v WHERE v.<key> > 1 RETURN count(*)",
        "<find> <carry> WITH v ORDER BY v.<key>, v LIMIT 2 RETURN v.id, v.note",
        "<find> RETURN *",
        "<names>",
        "<names>",
    ],
}
PARAMETERS = dict.fromkeys(("index", " index", "  AUTOSTRING0", "  AUTOSTRING1", "autostring_0"), "words")


def _expanded(random, grammar, name):
    return re.sub(r"<(\w+)>", lambda hole: _expanded(random, grammar, hole[1]), random.choice(grammar[name]))


def pattern_query(random):
    return _expanded(random, _PATTERNS, "query")


def side_door_query(random):
    return _expanded(random, _DOORS, "query")


def value_query(random):
    """A read that is mostly empty, because it looks for a slip or for a value out of range."""
    start, hop, end = random.choice(
        [("Person", "KNOWS", "Person"), ("Person", "WORKS_AT", "Company"), ("Company", "IN", "Country")]
    )
    left, right = (random.choice([f":{label}", f":{label}", ""]) for label in (start, end))
    text = random.choice(["ann", "ANNE", "Annie", "A", "b", "a-b", "zed"])
    keys = {"Person": "born", "Company": "salary", "Country": "size"}
    name, label = random.choice([("a", start), ("b", end)])
    condition = random.choice(
        [
            f"{name}.name {random.choice(['=', '=', '<>', 'CONTAINS', 'STARTS WITH', '=~'])} '{text}'",
            f"{name}.{keys[label]} {random.choice(['> 5000', '< 0', '= 7', '<> 1'])}",
            f"toLower({name}.name) IN ['{text.lower()}']",
        ]
    )
    pattern = f"(a{left})-[{random.choice([f':{hop}', f':{hop}', ''])}]->(b{right})"
    ending = random.choice(
        ["RETURN count(a) AS n", "RETURN a.name AS name", "WITH a, count(b) AS n WHERE n > 9 RETURN n"]
    )
    return f"MATCH {pattern} WHERE {condition} {ending}"
