import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import cypherguard
from cypherguard import GraphSchema, Policy, QueryRejected, Rule, extract_cypher, static_check, validate
from cypherguard.gate import cache, validation
from cypherguard.syntax import nodes
from tests.cases import MOVIES, all_queries


def codes(query, *settings, **named):
    return [found.code for found in validate(query, *settings, **named).diagnostics]


def test_a_finding_says_where_in_the_callers_text():
    query = "// caf\\u00e9\r\nMATCH (m:Movie)\rRETURN m.\\u0079ear LIMIT 5"
    (found,) = validate(query, schema=MOVIES).diagnostics
    assert (found.rule, found.severity, found.span.line, found.span.column) == ("schema", "error", 3, 10)
    assert query[found.span.start : found.span.end] == "\\u0079ear"


def test_rejection_carries_the_report_also_across_processes():
    with pytest.raises(QueryRejected, match="read-only") as caught:
        static_check("MATCH (n) DELETE n")
    assert isinstance(caught.value, ValueError)
    assert not caught.value.report
    assert pickle.loads(pickle.dumps(caught.value)).report.diagnostics == caught.value.report.diagnostics


def test_feedback():
    assert validate("RETURN 1").feedback() == ""
    assert validate("MATCH (m:Movie)\nWHERE m.released = '1999' RETURN m.titel", schema=MOVIES).feedback() == (
        "The query was refused:\n"
        "- Line 2, column 27: This RETURN has no LIMIT. Add LIMIT 100 or less.\n"
        "- Line 2, column 36: Movie has no property `titel`. Did you mean `title`?\n"
        "- Warning, line 2, column 7: INTEGER and STRING values are never equal, and have no order. "
        "Give both the same type."
    )


def test_messages_hold_no_control_characters():
    report = validate("MATCH (n:`a\x1b[31m\nb`) RETURN `x\u202e` LIMIT 1", schema=MOVIES)
    assert len(report.errors) == 2
    assert all(found.message.isprintable() for found in report.errors)


def test_what_a_query_touches():
    report = validate(
        "CALL db.labels() YIELD label MATCH (p:Person {name: $name})-[r]->(m:$('Movie')) WHERE r:WROTE "
        "SET m.votes = {key: 1}.key RETURN m {.title} LIMIT $n"
    )
    assert (report.labels, report.relationship_types) == ({"Person", "Movie"}, {"WROTE"})
    assert report.properties == {"name", "votes", "title"}
    assert (report.procedures, report.parameters, report.effects) == ({"db.labels"}, {"name", "n"}, {"read", "write"})
    assert validate("not Cypher").labels == frozenset()


def test_no_fix_makes_a_write_acceptable():
    fixed = validate("MATCH (m:Movi) WHERE m.votes != 1 DELETE m RETURN m", schema=MOVIES).fixed(unsafe=True)
    assert fixed == "MATCH (m:Movie) WHERE m.votes <> 1 DELETE m RETURN m LIMIT 100"
    assert codes(fixed, MOVIES) == ["write"]


def test_fixes_can_be_chosen_by_code():
    report = validate("MATCH (m:Movi) RETURN m", schema=MOVIES)
    assert report.fixed(unsafe=True, codes={"missing-limit"}) == "MATCH (m:Movi) RETURN m LIMIT 100"


def test_suppression_comments_do_nothing_here():
    assert codes("MATCH (n) DELETE n // cypherguard: ignore[write]") == ["write"]


def test_a_cached_verdict_follows_the_parameters():
    query = "MATCH (m:$($label) {title: $t}) RETURN m LIMIT $n"
    given = {"label": "Movie", "t": "a", "n": 1}
    for _ in range(2):
        assert codes(query, MOVIES, parameters=given) == []
        assert codes(query, MOVIES, parameters={**given, "n": 101}) == ["limit-too-high"]
        assert codes(query, MOVIES, parameters={**given, "n": True}) == ["unknown-limit", "bad-paging"]
        assert codes(query, MOVIES, parameters={**given, "label": ["Film"]}) == ["unknown-label"]
        assert codes(query, MOVIES, parameters={"label": "Movie", "n": 1}) == ["missing-parameter"]
        assert codes(query, MOVIES) == ["unknown-limit"]
    assert validate(query, MOVIES, parameters={**given, "t": "b"}) is validate(query, MOVIES, parameters=given)


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "_MOST_CHARACTERS", 2_000)
    monkeypatch.setattr(validation.Gate, "_cache", kept := cache.ReportCache())
    for number in range(200):
        validate(f"RETURN {number}", parameters={} if number % 2 else None)
    assert 0 < len(kept) <= 20


def test_reports_and_policies_are_frozen():
    with pytest.raises(AttributeError):
        validate("CREATE ()").ok = True
    with pytest.raises(AttributeError):
        Policy().read_only = False


@pytest.mark.parametrize(
    "fields", [{"allow": "show"}, {"allow": ["shows"]}, {"read_only": "false"}, {"max_limit": 0}, {"cypher_version": 4}]
)
def test_a_bad_policy_names_its_field(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Policy(**fields)


def test_threads_agree_with_one_thread():
    class Uncached(Rule):
        name = "uncached"

    queries = all_queries()
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda query: codes(query, MOVIES, rules=[Uncached()]), queries * 2))
    assert found == [codes(query, MOVIES) for query in queries] * 2


def test_a_custom_rule_reaches_every_level_and_fails_closed():
    class NoRegex(Rule):
        name = "no-regex"

        def visit_Predicate(self, node, context):
            if node.operator == "=~":
                context.error(node, "regex", "No regular expressions.")

    class Broken(Rule):
        name = "broken"

        def visit_Clause(self, node, context):
            raise KeyError("oops")

    (found,) = validate("RETURN [x IN ['a'] | s'{EXISTS { RETURN x =~ \"a\" }}']", rules=[NoRegex()]).diagnostics
    assert (found.rule, found.code) == ("no-regex", "regex")
    assert codes("RETURN 1", rules=[Broken()]) == ["internal-error"]


def test_a_misspelt_rule_method_is_an_error():
    with pytest.raises(TypeError, match="visit_Mach"):
        type("Careless", (Rule,), {"visit_Mach": lambda *_: None})


def test_every_clause_declares_its_effect():
    classes = [getattr(nodes, name) for name in nodes.__all__ if name != "Effect"]
    clauses = [cls for cls in classes if issubclass(cls, nodes.Clause) and not cls.__subclasses__()]
    assert {cls.effect for cls in clauses} == {"read", "write"} | cypherguard.policy.ALLOWABLE - {"in-transactions"}


def test_an_absent_section_is_unknown_and_a_present_one_is_complete():
    query = "MATCH (a:A)<-[r:R]-(b:B) RETURN a.x, r.y LIMIT 1"
    assert codes(query, GraphSchema(patterns=[("B", "R", "A")])) == []
    assert codes(query, GraphSchema(patterns=[("A", "R", "B")])) == ["wrong-direction"]
    assert codes(query, GraphSchema(node_properties={"A": {"x": "STRING"}, "B": {}})) == []
    assert codes(query, GraphSchema(node_properties={"B": {"x": "STRING"}}, patterns=[("B", "R", "A")])) == [
        "unknown-property"
    ]
    assert codes(query, GraphSchema()) == []


def test_hints_and_messages_with_a_partial_schema():
    schema = GraphSchema(node_properties={"A": {"x": "STRING"}, "B": {}, "C": {}})
    (finding,) = validate("MATCH (n:A|B)-[r:ANY]->() WHERE r:A RETURN n.y LIMIT 1", schema).diagnostics
    assert finding.message == "A or B has no property `y`."
    assert codes("MATCH (n:D) RETURN n LIMIT 1", schema) == ["unknown-label"]
    assert codes("UNWIND $things AS t RETURN t:D LIMIT 1", schema) == []


def test_labels_that_the_schema_lists_together():
    sections = {
        "node_properties": {"Person": {}, "Actor": {"role": "STRING"}, "Film": {}},
        "patterns": [("Actor", "IN", "Film")],
    }
    query = "MATCH (p:Person)-[:IN]->() RETURN p.role LIMIT 1"
    assert codes(query, GraphSchema(**sections)) == ["unknown-pattern", "unknown-property"]
    assert codes(query, GraphSchema(**sections, label_sets=[["Person", "Actor"]])) == []


@pytest.mark.parametrize(
    "reply",
    [
        "RETURN 1",
        "```cypher\nRETURN 1\n```",
        "Here you are:\n\n```\nRETURN 1\n```\nIt returns `1`.",
        "<think>Maybe\n```cypher\nRETURN 2\n```</think>\n```Cypher\r\nRETURN 1\r\n```",
        "cypher\nRETURN 1",
        "Cypher: RETURN 1",
        "cypher RETURN 1",
        "<cypher>RETURN 1</cypher>",
        "```cypher RETURN 1```",
        "Try this: ```RETURN 1``` or so",
        "```cypher\nRETURN 1```",
        "```cypher\nRETURN 1",
        "`RETURN 1`",
        "```cypher\nRETURN 2\n```\nNo, rather:\n```cypher\nRETURN 1\n```\n```json\n[1]\n```",
    ],
)
def test_extract_cypher(reply):
    assert extract_cypher(reply) == "RETURN 1"


@pytest.mark.parametrize("query", ["CYPHER 25 RETURN 1", "CYPHER\n25 RETURN 1", "RETURN '```a``` </think>'", "`a b`"])
def test_extract_cypher_leaves_other_text_whole(query):
    assert extract_cypher(query) == query


def test_every_exported_name_loads():
    assert all(getattr(cypherguard, name) for name in cypherguard.__all__)
