"""Queries in source code, docs and migrations. `Wrong` is the label that each finding must point at."""

import json
import textwrap

import pytest

from cypherguard import GraphSchema, Policy
from cypherguard.lint.checker import check_file, check_text, fix_text
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import UnreadableSource
from cypherguard.policy.config import PRESETS
from tests.outside import needs_languages

SETTINGS = Settings(GraphSchema(labels=["Movie"]), Policy(require_limit=False))
Q = "MATCH (n:Wrong) RETURN n"


def found(name, source, settings=SETTINGS):
    source = textwrap.dedent(source).replace("<Q>", Q)
    return [(d.code, source[d.span.start : d.span.end]) for d in check_text(name, source, settings)]


@pytest.mark.parametrize(
    "source",
    [
        "driver.execute_query('<Q>')",
        "driver.execute_query(query_='<Q>', x=1)",
        "async def f(s): await s.run(query='<Q>')",
        "work = lambda tx: tx.run(Query('<Q>', timeout=1))",
        "q = neo4j.Query('<Q>')",
        "é = '映画🎬'; tx.run('<Q>')",
        "tx.run('MATCH (a {b: \\'\\u00e9\\N{BULLET}\\x41\\d\\'})\\n\\\n<Q>')",
        "tx.run('MATCH '  # why 'not'\n  r\"(n:Wrong \"\n  f'{{a: 1}}) RETURN n')",
        'tx.run("""\r\n  MATCH (n:Wrong {a: "x"})\r\n\x0c  RETURN n\r\n""")',
        "Q: str = '<Q>'\ndef f(tx): tx.run(Q)\ndef g(tx): tx.run(Q, a=1)",
        "HEAD = 'MATCH (n:Wrong) '\ntx.run(HEAD + 'RETURN n')",
        "tx.run(textwrap.dedent('''\n  <Q>\n''').strip())",
        "tx.run(cast(LiteralString, '<Q>'))",
        "class A:\n  Q = '<Q>'\n  def f(self): self.driver.execute_query(self.Q)",
        "class A:\n  Q = '<Q>'\ntx.run(A.Q)",
        "def f(tx):\n  if a:\n    q = '<Q>'\n  else:\n    q = 'MATCH (n) RETURN n'\n  tx.run(q)",
        "q = 'MTCH (n:Unused) RETURN n'\ndef f(tx):\n  q = '<Q>'\n  tx.run(q)",
        "# language=cypher\nq = '<Q>'\nother = 'MATCH ('",
        "q = '<Q>'  # language=Cypher",
        "# language=cypher\nq = (\n  'MATCH (n:Wrong) '\n  'RETURN n'\n)",
        "queries = {\n  # language=cypher\n  'all': '<Q>',\n}",
        "# language=cypher\nq = 'RETURN 1; <Q>;'",
        "# language=cypher\nq = '<Q>'\ntx.run(q)",
        "graph.query('<Q>')",
        "Fact(cypher_query='<Q>')",
        "EXPORTED = '<Q>'",
        "def queries(): return ['<Q>']",
        "q = '''//cypher\n  <Q>'''",
        "q = '/*cypher*/ <Q>'",
        "L = 'Wrong'\ntx.run(f'MATCH (n:{L}) RETURN n')",
        "T = 'MATCH (n:{label} {{}}) RETURN n'\ntx.run(T.format(label='Wrong'))",
        "tx.run(' '.join(['MATCH (n:Wrong)', 'RETURN n']))",
        "a = 'UNWIND (range(0, 8)) AS i <Q>'",
        "a = 'WITH [' + '1, ' '1] AS a <Q>'",
        "lines = []\nlines.append('<Q>;')\ntext = 'RETURN 1;' + ''.join(lines)",
        "import neo4j\ndriver.execute_query('<Q>', text='hello', value='a', query='b')",
        "read(session, query='<Q>'); db.run(session, query='MATCH (n) RETURN n')",
        "assert '<Q>' in sent",
        "GET_DETAILS = '<Q>'",
        "a = 'MATCH /*+ hint */ p = (n:Wrong) RETURN p'",
        "a = 'unwind range (0, 8) as i match (n:Wrong) return n'",
        "PAGED = '<Q> {PAGE}'",
        "PAGED = f'MATCH (n:Wrong) WITH n ORDER BY n.{KEY} {{page}} RETURN n'",
        "job.query += 'MATCH (n:Wrong)-->(m) WHERE m = earlier RETURN n'",
        "raise SystemExit('never imported')\ntx.run('<Q>')",
    ],
)
def test_python_queries_are_found_and_placed(source):
    assert [row for row in found("a.py", source) if row[0] != "unknown-property"] == [("unknown-label", "Wrong")]


@pytest.mark.parametrize(
    "source",
    [
        "subprocess.run('ls -l'); session.run('pytest', '-q'); asyncio.run(main())",
        "import neo4j\nfrom fastapi import Query\nQuery('default'); db.execute_query('SELECT 1'); app.run('::')",
        "db.execute_query('CREATE TABLE t (a int)'); db.execute_query('WITH a AS (SELECT 1) SELECT * FROM a')",
        "db.execute_query('CREATE INDEX i ON t (a)'); db.execute_query(f'MERGE INTO {t} USING (x)')",
        "import neo4j\nq = 'no query'\ndef f(tx, q): tx.run(q)",
        "print('Create (or update) a node'); log('MATCH (n) found nothing'); help = 'Merge (a) into (b)'",
        "head = 'MATCH (n:Movie) WHERE '; tail = 'RETURN n'; where = 'MATCH (n)-->(m) WHERE n.a = x'",
        "def f():\n  'MATCH (n:Wrong) RETURN n'",
        "from labels import MOVIE\ntx.run(f'MATCH (n:{MOVIE}) RETURN n')",
        "def f(k: int): tx.run(f'MATCH (n) RETURN n LIMIT {k}')",
        "tx.run(f'MATCH (n:{escape(label)}) RETURN {return_clause(Kind.ALL)}')",
        "q = 'MATCH (n) '\nif a: q += 'WHERE n.a '\nq += 'RETURN n'\ntx.run(q)",
        "q = 'MATCH (n) '\nif a: q = q + 'RETURN 1'\nelse: q = q + 'RETURN 2'\ntx.run(q)",
        "jobs['a'] += 'MATCH (n:Movie) WHERE (n)-->(earlier) RETURN n'",
        "a = 'MATCH (n) WITH n'; b = 'MATCH (n) WITH n WHERE EXISTS { MATCH (n)-->() }'",
        "QUERY_TAIL = 'MATCH (n) RETURN m'; matchPart = 'MATCH (n) RETURN k'",
        "assert 'MATCH (n {}) MERGE (n)-[:R]->(m {a: row.a})' in q or q.endswith('MATCH (n:Movie) RETURN m')",
        "a = b\nb = a\ndef f(): tx.run(a)",
        "text = '# language=cypher'\nq = 'MATCH ('",
        "tx.run('<Q>')  # cypherguard: ignore[unknown-label]",
        "# cypherguard: ignore[schema]\ntx.run(\n  '<Q>'\n)",
        "tx.run(f'MATCH (n:{a}) RETURN n')  # cypherguard: ignore[built-query]",
        "# language=cypher\nT = 'MATCH (n:{}) RETURN n'\nq = T.format(a)  # cypherguard: ignore[file]",
    ],
)
def test_python_without_findings(source):
    assert found("a.py", source) == []


@pytest.mark.parametrize(
    "source",
    [
        "tx.run(f'MATCH (n:{label}) RETURN n')",
        "tx.run('MATCH (n:%s) RETURN n' % label)",
        "tx.run('MATCH (n:' + label + ') RETURN n')",
        "# language=cypher\nT = 'MATCH (n:{}) RETURN n'\ntx.run(T.format(label))",
        "q = f'MATCH (n:{label}) RETURN n'\ntx.run(q)\ntx.run(q, a=1)",
        "q = 'MATCH (n) '\nq += f'WHERE n.a = {a} '\nq += 'RETURN n'\ntx.run(q)",
        "# language=cypher\nq = f'MATCH (n:{label}) RETURN n'",
    ],
)
def test_a_built_query_gets_one_warning(source):
    assert [code for code, _ in found("a.py", source)] == ["built-query"]


@pytest.mark.parametrize("call", ["with db.session() as s: s.run", "self._neo4j_session.run", "db.session().run"])
def test_a_typo_in_the_first_word_is_found_where_the_call_is_the_drivers(call):
    source = f"import neo4j\n{call}('MTCH (n) DELETE n')"
    assert [text for _, text in found("a.py", source)] == ["MTCH"]


def test_a_name_in_braces_is_a_fault_where_nothing_can_fill_it_in():
    assert found("a.py", "tx.run('MATCH (n) RETURN n {PAGE}')") == [("undefined-variable", "PAGE")]
    assert found("a.py", "query = 'MATCH (n) RETURN n {title}'") == [("undefined-variable", "title")]


def test_clauses_out_of_order_are_no_fragment():
    assert [code for code, _ in found("a.py", "a = 'MATCH (n) RETURN n MATCH (m)'")][:1] == ["clause-order"]


def test_the_driver_takes_one_statement():
    assert [d.rule for d in check_text("a.py", "tx.run('MATCH (n) RETURN n; RETURN 2')", SETTINGS)] == ["syntax"]


@pytest.mark.parametrize(
    ("given", "codes"), [("k=5", []), ("{'k': 500}", ["limit-too-high"]), ("k=k", ["unknown-limit"])]
)
def test_literal_parameters_feed_the_checks(given, codes):
    assert [code for code, _ in found("a.py", f"tx.run('MATCH (n) RETURN n LIMIT $k', {given})", Settings())] == codes


@pytest.mark.parametrize(
    "source",
    [
        "# Title\n\n```cypher\nRETURN 1;\n<Q>\n```\n",
        "~~~ Cypher title=x\r\n\r\n<Q>\r\n~~~",
        "```{.cypher}\r<Q>",
        "1. Step\n\n   ```cypher\n   WITH 1 AS m\n\n     <Q>\n   ```",
        "- a\n\n\t```cypher\n\t\t<Q>\n\t```",
        "> - ```cypher\n>   // é\n>   <Q>\n>   ```",
        "<!-- cypherguard: ignore[syntax] -->\n```cypher\n(a)-->(b)\n```\n\n```cypher\n<Q>\n```",
    ],
)
def test_fences_are_found_and_placed(source):
    assert found("a.md", source) == [("unknown-label", "Wrong")]


@pytest.mark.parametrize(
    "source",
    ["```\n<Q>\n```", "```cypher-shell\n<Q>\n```", "````md\n```cypher\n<Q>\n```\n````", "```cypher\n```", "`<Q>`"],
)
def test_other_code_is_left_alone(source):
    assert found("a.md", source) == []


def faults(name, source, settings=SETTINGS):
    return [row for row in found(name, source, settings) if row[0] != "built-query"]


def statuses(name, source):
    return [query.status for query in check_file(name, source, SETTINGS).queries]


@pytest.mark.parametrize(
    "template",
    [
        "MATCH (n:{a})-[:{b}*1..{c}]->(m {{{d}: {e}}}) WHERE n.{f} = '{g}' RETURN {h} LIMIT {i}",
        "MATCH (n) {where} RETURN n {order}",
        "MATCH (n) {more} RETURN m",
        "MATCH (n) WITH {columns} RETURN m",
        "MATCH {pattern} SET {assignments}",
        "MATCH (n) {merge} ON CREATE SET r.a = 1",
        "MATCH (a){left}[r]{right}(b) RETURN r",
        "MATCH (n) WHERE n.a {operator} $b RETURN n",
        "MERGE (n {{{entries}}}) {tail}",
        "CREATE (n {{a: 1, {entry} b: 2}})",
        "CREATE FULLTEXT INDEX {name} FOR (n:{label}) ON EACH [{keys}]",
        "CREATE INDEX {name} IF NOT EXISTS FOR (n:{label}) ON (n.{key})",
    ],
)
def test_a_template_that_some_filling_makes_right_passes(template):
    source, settings = f'tx.run(f"{template}")', Settings(policy=Policy(**PRESETS["application"]))
    assert statuses("a.py", source) == ["template"] and faults("a.py", source, settings) == []


@pytest.mark.parametrize(
    ("template", "fault"),
    [
        ("MATCH (a)-[:`{label}`]->(b) RETURN count(r) > 0", ("undefined-variable", "r")),
        ("MATCH (n:Wrong) {where} RETURN n", ("unknown-label", "Wrong")),
        ("MATCH (n:{label}) RETURN n ORDER n.a", ("invalid-syntax", "n")),
        ("MATCH (n) {where} DELETE n", ("write", "DELETE n")),
    ],
)
def test_what_no_filling_could_mend_is_reported(template, fault):
    assert faults("a.py", f'tx.run(f"{template}")') == [fault]


def test_the_config_names_more_calls_and_keywords():
    source = "read(session, 'MTCH (n)'); Job(statement='RETRN 1')"
    settings = SETTINGS._replace(calls=frozenset({"read"}), keywords=frozenset({"statement"}))
    assert found("a.py", source) == []
    assert [text for _, text in found("a.py", source, settings)] == ["MTCH", "RETRN"]


def test_foreign_functions_pass():
    source = "RETURN vecf32([1]), vecf64([1])"
    assert len(found("a.cql", source, SETTINGS._replace(foreign_functions=frozenset({"vecf32"})))) == 1


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.js", "const é = '映画🎬'; await session.run('<Q>', {a: 1})"),
        ("a.js", "export const q = `\r\n  <Q>`"),
        ("a.js", "const L = 'Wrong'; tx.run(`MATCH (n:${L}) RETURN n`)"),
        ("a.js", "tx.run('MATCH (a {})\\n\\u0020\\\n' + /* why */ \"<Q>\")"),
        ("a.js", "const Q = {head: 'MATCH (n:Wrong) '}; run(Q.head + 'RETURN n')"),
        ("a.js", "function f() { let q = 'MATCH (n:Wrong) '; if (a) q += 'WHERE true '; q += 'RETURN n'; tx.run(q) }"),
        ("a.mjs", "tx.run(['MATCH (n:Wrong)', 'RETURN n'].join('\\n'))"),
        ("a.js", "const q = cypher`MATCH (n:Wrong) WHERE 1 = ${x} RETURN n`"),
        ("a.js", "const q = /* cypher */ `RETURN 1; <Q>`"),
        ("a.js", "import neo4j from 'neo4j-driver'; session.run({text: '<Q>', parameters: {}})"),
        ("a.js", "job.query += 'MATCH (n:Wrong)-->(m) WHERE m = earlier RETURN n'"),
        ("a.jsx", "const A = () => <Graph query={'<Q>'} />"),
        ("a.ts", "class A { private q: string = <string>'<Q>'; f() { return this.s.run<Row>(this.q) } }"),
        ("a.ts", "const f = (k: number) => tx.run(`<Q> LIMIT ${k}` as string)"),
        ("a.tsx", "enum Q { All = '<Q>' }"),
        ("A.java", 'class A { void f() { session.run("<Q>"); } }'),
        ("A.java", 'interface A { @Query("""\n  MATCH (n:Wrong) \\\n  RETURN n""") List<B> f(); }'),
        ("A.java", '// why\rinterface A { @Query("""\r  MATCH (n:Wrong) \\\r  RETURN n""") B f(); }'),
        ("A.java", 'interface A { String H = "MATCH (n:Wrong) "; @Query(value = H + "RETURN n") B f(); }'),
        ("A.java", 'interface A { @Query("<Q> :#{orderBy(#page)} SKIP $skip") B f(); }'),
        ("A.java", 'interface A { @Query("MATCH (n:Wrong), (m:#{#staticLabels}) RETURN m, :#{#a.b}") B f(); }'),
        ("A.java", 'class A { void f(int k) { tx.run("MATCH (n:%s) RETURN n LIMIT %d".formatted("Wrong", k)); } }'),
        ("A.java", 'class A { String q = String.format("MATCH (n:%2$s) RETURN %1$s", "n", "Wrong"); }'),
        ("A.java", 'class A { void f() { var b = new StringBuilder("MATCH "); b.append("(n:Wrong)").append(" RETURN n"); tx.run(b.toString()); } }'),  # noqa: E501
    ],
)  # fmt: skip
@needs_languages
def test_other_languages(name, source):
    assert found(name, source) == [("unknown-label", "Wrong")]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.adoc", "= T\n\n[source,cypher]\n.Title\n----\n<Q> <1>\n----\n\n----\nMATCH (\n----"),
        ("a.adoc", ":source-language: cypher\r\n\r\n[source]\r\n<Q>\r\n\r\nText"),
        ("a.mdx", "<Tab>\n    ```cypher\n    <Q>\n    ```\n</Tab>"),
        ("a.md", "```cypher\n(a)-[:B]->(c)\n\nMATCH (n) RETURN n\n\n<Q>\n```"),
        ("a.txt", "<Q>"),
    ],
)
def test_other_kinds_of_file(name, source):
    assert found(name, source) == [("unknown-label", "Wrong")]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.ts", "function f(label: string) { tx.run(`MATCH (n:${label}) RETURN n`) }"),
        ("a.js", "const L = 'Movie'; const f = ({L}) => tx.run('MATCH (n:' + L + ') RETURN n')"),
        ("A.java", 'class A { void f(String label) { tx.run("MATCH (n:" + label + ") RETURN n"); } }'),
    ],
)
@needs_languages
def test_an_outside_value_is_reported_in_every_language(name, source):
    assert [code for code, _ in found(name, source)] == ["built-query"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("A.java", 'interface A { @Query("SELECT a FROM A a") B f(); String W = "MATCH (n) WHERE "; }'),
        ("a.js", "db.run('CREATE TABLE t (a int)'); const p = 'MATCH (n) ' + ; }{"),
        ("a.ts", "expect(q).toContain('MATCH (n:Movie) RETURN m')"),
        ("a.js", "// cypherguard: ignore[schema]\ntx.run('<Q>')"),
    ],
)
@needs_languages
def test_other_strings_are_left_alone(name, source):
    assert found(name, source) == []


def test_a_notebook_is_one_module_with_places_in_its_json():
    cells = [
        ("code", ["%pip install neo4j\n", 'HEAD = "MATCH (n:Wrong) "']),
        ("code", 'tx.run(HEAD + "RETURN n")'),
        ("code", ["%%cypher\n", Q]),
        ("markdown", ["é\n", "```cypher\n", f"{Q}\n", "```"]),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": source, "outputs": [Q]} for kind, source in cells]}
    assert found("a.ipynb", json.dumps(notebook, indent=1)) == [("unknown-label", "Wrong")] * 3


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.go", "package main", "this kind of file"),
        ("a.ipynb", "{", "JSON"),
        ("a.ipynb", "[]", "not a notebook"),
        ("a.ipynb", '{"cells": [{"cell_type": "CODE", "source": ""}]}', "not 'CODE'"),
    ],
)
def test_what_cannot_be_read_says_why(name, text, reason):
    with pytest.raises(UnreadableSource, match=reason):
        check_text(name, text, SETTINGS)


LIQUIBASE = """--liquibase formatted cypher
--changeset shop:1
MATCH (n:Movie) WHERE 1 = ${one} RETURN n
--rollback MATCH (n:Wrong) RETURN n
--changeset shop:2
MATCH (n:Movie) RETURN x
"""


def test_a_change_log_is_read_set_by_set():
    assert found("a.cypher", LIQUIBASE) == [("unknown-label", "Wrong"), ("undefined-variable", "x")]


def test_a_migration_has_placeholders_and_may_be_for_an_old_server():
    text = "// assume that version is 4.3\nMATCH (n) WHERE exists(n.a) RETURN n;\nRETURN ${nm:start};"
    assert statuses("a.cypher", text) == ["checked", "template"]
    assert [each.severity for each in check_text("a.cypher", text, Settings(policy=SETTINGS.policy))] == ["warning"]


@pytest.mark.parametrize(
    ("name", "head", "fixes"),
    [("a.cypher", "", 1), ("V001__a.cypher", "", 0), ("a.cypher", "--liquibase formatted cypher\n", 0)],
)
def test_a_migration_is_never_fixed(name, head, fixes):
    assert fix_text(name, f"{head}MATCH (n:Movies) RETURN n", SETTINGS, unsafe=True)[1] == fixes
