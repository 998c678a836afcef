import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cypherguard import CypherSyntaxError, parse
from cypherguard.strategies import bulk
from cypherguard.syntax import children, nodes, prediction, transform, walk
from cypherguard.syntax.parser import _PREDICTORS
from cypherguard.syntax.shortcuts import Shortcuts
from tests.cases import all_queries, rows, short
from tests.properties.mutations import mutated, words_of
from tests.syntax.stock import both_lexings, full_ll_tree


def parsed(query, version):
    try:
        return parse(query, version)
    except CypherSyntaxError:
        return None


TREES = [(query, version, tree) for query in all_queries() for version in (5, 25) if (tree := parsed(query, version))]


def value(expression, version=None):
    return parse(f"RETURN {expression}", version).query.clauses[0].items[0].expression


@pytest.mark.parametrize("row", rows("commands"), ids=short)
def test_commands_parse_in_the_versions_that_the_server_parses(row):
    assert [version for version in (5, 25) if parsed(row["query"], version)] == row["parses"]


def test_print_then_parse_gives_the_same_tree():
    for _, version, tree in TREES:
        again = parse(tree.to_cypher(), version)
        assert again == tree
        assert hash(again) == hash(tree)


def test_the_corpus_reaches_every_node_class():
    classes = [getattr(nodes, name) for name in nodes.__all__ if name != "Effect"]
    concrete = {cls for cls in classes if not any(sub.__name__ in nodes.__all__ for sub in cls.__subclasses__())}
    assert concrete - {type(node) for _, _, tree in TREES for node in walk(tree)} == set()


def test_the_walker_reaches_every_field_and_spans_nest():
    def by_reflection(node):
        for child in children(node):
            assert node.start <= child.start <= child.end <= node.end, (node, child)
        return [node, *(below for child in children(node) for below in by_reflection(child))]

    for _, _, tree in TREES:
        assert [id(node) for node in walk(tree)] == [id(node) for node in by_reflection(tree)]


@pytest.mark.slow
@pytest.mark.parametrize("version", [5, 25])
def test_the_lean_runtime_agrees_with_full_lookahead(version):
    def is_comparable(query, tree):
        # Where a comprehension's only bar follows a label, the grammar alone is ambiguous.
        ambiguous = any(isinstance(node, nodes.ListComprehension) and node.where for node in walk(tree))
        return query.isascii() and "\\u" not in query and not (tree.version or ambiguous)

    choose, refused = bulk.Seeded(version), 0
    for query in [query for query, of, tree in TREES if of == version and is_comparable(query, tree)][::15]:
        for text in (query, mutated(choose, words_of(query, version))):
            if text.isascii() and "\\u" not in text:
                ours = parsed(text, version)
                assert ours == full_ll_tree(text, version), text
                refused += ours is None
    assert refused > 20


@pytest.mark.slow
def test_the_shortcuts_agree_with_the_generated_rules(monkeypatch):
    def outcome(query, version):
        tree = parsed(query, version)
        return tree, tree and [(node.start, node.end) for node in walk(tree)]

    choose = bulk.Seeded(0)
    cases = [(query, version) for query, version, _ in TREES if len(query) < 300]
    common = (
        "MATCH (a:A {k: 'v'})-[r:R]->(:B {k: a.k})<-[]-(c) WHERE a.x <= 1 "
        "RETURN count(a), f(a.k) AS x, collect(c) ORDER BY x DESC, a.k ASC, c LIMIT 1"
    )
    cases += [(common, 5), (common, 25)] * 300
    cases += [(mutated(choose, words_of(query, version)), version) for query, version in cases]
    with_shortcuts = [outcome(*case) for case in cases]
    # The other two rules have no builder: they only ever take one token.
    for rule in set(vars(Shortcuts)).intersection(Shortcuts.ruleNames) - {"name", "variable"}:
        monkeypatch.delattr(Shortcuts, rule)
    for case, expected in zip(cases, with_shortcuts, strict=True):
        assert outcome(*case) == expected, case


@pytest.mark.parametrize("version", [5, 25])
@pytest.mark.slow
def test_the_tokenizer_agrees_with_the_generated_lexer_on_the_corpus(version):
    for query in all_queries()[::25]:
        if "\\u" not in query and "\ud800" not in query:
            ours, theirs = both_lexings(query, version)
            assert ours == theirs, query


PIECES = [
    *"sSeExo01_$.'\"`\\{}/*+-=<>~!|: \n\r\x00\x1f\x7f\x85\xa0\xad\u2014\u3008é٣€\u212a😀",
    "/*",
    "*/",
    "//",
    "set",
    "s'",
    "1e",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from([5, 25]))
def test_the_tokenizer_agrees_with_the_generated_lexer_on_any_text(text, version):
    ours, theirs = both_lexings(text, version)
    assert ours == theirs


def test_prediction_tables_are_bounded(monkeypatch):
    monkeypatch.setattr(prediction, "_MAX_STATES", 20)
    monkeypatch.setitem(_PREDICTORS, 25, prediction.Predictor(25))
    for query, version, tree in TREES[::20]:
        assert parse(query, version) == tree
        assert len(_PREDICTORS[25].states) <= 21


@pytest.mark.parametrize(
    ("bare", "grouped"),
    [
        ("a OR b XOR c AND NOT d = e", "a OR (b XOR (c AND (NOT (d = e))))"),
        ("a + b * c ^ -d.e[0]", "a + (b * (c ^ (-((d.e)[0]))))"),
        ("a = b + c IN d", "a = ((b + c) IN d)"),
        ("NOT a + b IS NULL < c", "NOT (((a + b) IS NULL) < c)"),
        ("a || b STARTS WITH c", "(a || b) STARTS WITH c"),
    ],
)
def test_precedence(bare, grouped):
    assert value(bare) == value(grouped)


def test_a_label_test_binds_by_version():
    assert value("a + n:L", 5) == value("a + (n:L)")
    assert value("a + n:L", 25) == value("(a + n):L")


def test_literals():
    items = value(r"[0x1F, -0o17, 1_000, 1.5e3, 'a\n\'\q\u0041', `a``b`, TRUE]").items
    assert [next(iter(item.fields().values())) for item in items] == [31, -15, 1000, 1500.0, "a\n'\\qA", "a`b", True]
    assert value("1") != value("1.0") != value("true")


def test_nodes_are_frozen_and_can_be_rebuilt():
    tree = parse("MATCH (a) WHERE a.x = 1 RETURN a")
    for node in walk(tree):
        with pytest.raises(AttributeError):
            node.start = 0
    renamed = transform(tree, lambda node: node.replace(name="b c") if isinstance(node, nodes.Variable) else node)
    assert renamed.to_cypher() == "MATCH (`b c`) WHERE `b c`.x = 1 RETURN `b c`"
    assert pickle.loads(pickle.dumps(tree)) == tree != renamed


def test_a_syntax_error_is_one_line_with_a_place():
    with pytest.raises(ValueError, match=r"^2:8 This `\[` is never closed\.$") as caught:
        parse("MATCH (n)\nRETURN [n")
    assert pickle.loads(pickle.dumps(caught.value)).span == caught.value.span
