"""Queries in Python and Markdown. `Wrong` is the label that each finding must point at."""

import textwrap

import pytest

from cypherguard import GraphSchema, Policy
from cypherguard.lint.checker import check_text
from cypherguard.lint.settings import Settings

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
        "q = 'MATCH (n:Unused) RETURN n'\ndef f(tx):\n  q = '<Q>'\n  tx.run(q)",
        "# language=cypher\nq = '<Q>'\nother = 'MATCH ('",
        "q = '<Q>'  # language=Cypher",
        "# language=cypher\nq = (\n  'MATCH (n:Wrong) '\n  'RETURN n'\n)",
        "queries = {\n  # language=cypher\n  'all': '<Q>',\n}",
        "# language=cypher\nq = 'RETURN 1; <Q>;'",
        "# language=cypher\nq = '<Q>'\ntx.run(q)",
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
        "q = '<Q>'\ndef f(tx, q): tx.run(q)",
        "q = 'MATCH (n) '\nif a: q += 'WHERE n.a '\nq += 'RETURN n'\ntx.run(q)",
        "q = 'MATCH (n) '\nif a: q = q + 'RETURN 1'\nelse: q = q + 'RETURN 2'\ntx.run(q)",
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


def test_a_typo_in_the_first_word_is_found_where_the_call_is_the_drivers():
    source = "import neo4j\nwith db.session() as s:\n  s.run('MTCH (n) RETURN n')"
    assert [text for _, text in found("a.py", source)] == ["MTCH"]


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
