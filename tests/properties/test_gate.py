"""What holds of the gate for every query. No server is needed."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cypherguard import Policy, Rule, parse, validate
from cypherguard.strategies import bulk, disguised, hostile_text
from cypherguard.strategies.choices import strategy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import transform, walk
from tests.cases import MOVIES, all_queries
from tests.properties.mutations import MARKS, STRUCTURAL, mutated, words_of

WRITTEN = [query for query in all_queries() if query.isprintable() and "\\u" not in query]
WRITES = "CREATE () INSERT () MERGE () SET x.a = 1 REMOVE x:A DETACH DELETE x FOREACH (i IN [] | CREATE ())"
POLICIES = st.builds(
    Policy,
    read_only=st.booleans(),
    require_limit=st.booleans(),
    max_limit=st.sampled_from([100, 2]),
    cypher_version=st.sampled_from([None, 5, 25]),
)


def _valid(choose):
    return choose.pick((bulk.read_query, bulk.write_query, bulk.read_query, bulk.privileged_query))(choose, MOVIES)


def _any(choose):
    query = choose.pick((_valid, lambda _: bulk.invalid_query(choose, MOVIES).query, lambda _: choose.pick(WRITTEN)))
    return query(choose)


valid = strategy(_valid)
queries = strategy(_any)
mutants = strategy(lambda choose: mutated(choose, words_of(_any(choose), 25)))
soup = st.lists(st.sampled_from(MARKS + STRUCTURAL) | hostile_text()).map(" ".join)
texts = mutants | soup | st.text(st.characters(exclude_categories=()))


def verdict(report):
    return report.ok, sorted((found.rule, found.code, found.severity) for found in report.diagnostics), report.effects


@given(texts, POLICIES)
def test_validate_never_raises_and_never_fails_inside(text, policy):
    report = validate(text, MOVIES, policy)
    assert "internal-error" not in [found.code for found in report.diagnostics]
    assert all(0 <= found.span.start <= found.span.end <= len(text) for found in report.diagnostics)
    assert report.ok or report.feedback()


@given(valid | mutants, st.sampled_from([5, 25]))
def test_print_then_parse_gives_the_same_tree(query, version):
    if tree := validate(query, policy=Policy(cypher_version=version)).tree:
        assert parse(tree.to_cypher(), version) == tree


@given(queries.filter(lambda query: validate(query).tree), POLICIES, st.data())
def test_a_disguise_never_changes_the_verdict(query, policy, data):
    disguise = data.draw(disguised(query))
    assert parse(disguise) == parse(query)
    plain, hidden = validate(query, MOVIES, policy), validate(disguise, MOVIES, policy)
    assert verdict(hidden) == verdict(plain) if plain.tree else not hidden.ok


@given(
    strategy(lambda choose: bulk.read_query(choose, MOVIES)), st.sampled_from(parse(WRITES).query.clauses), st.data()
)
def test_a_write_planted_at_any_depth_is_refused(query, write, data):
    tree = parse(query)
    for host in [node for node in walk(tree) if isinstance(node, n.SingleQuery)]:
        at = data.draw(st.integers(0, len(host.clauses)))
        changed = host.replace(clauses=(*host.clauses[:at], write, *host.clauses[at:]))
        planted = transform(tree, lambda node, host=host, changed=changed: changed if node is host else node)
        report = validate(data.draw(disguised(planted.to_cypher())), MOVIES)
        assert "write" in [error.code for error in report.errors]


@given(queries | mutants, POLICIES, st.booleans())
def test_fixes_converge_and_never_let_a_write_in(query, policy, unsafe):
    report = validate(query, MOVIES, policy)
    after = validate(report.fixed(unsafe), MOVIES, policy)
    assert after.fixed(unsafe) == after.query
    unasked = [found for found in after.diagnostics if found.rule not in ("logic", "deprecated")]
    assert [found for found in unasked if found.fix and (unsafe or found.fix.safe)] == []
    if report.tree:
        assert after.effects - {"read"} == report.effects - {"read"}  # a fix may add RETURN to a SHOW


class Idle(Rule):
    """A verdict that a custom rule takes part in is never cached."""

    name = "idle"


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(st.tuples(st.sampled_from([None, MOVIES]), POLICIES, st.integers(-1, 200)), max_size=3), st.data())
def test_a_cached_verdict_agrees_with_an_uncached_one(calls, data):
    limited = strategy(lambda choose: bulk.read_query(choose, MOVIES, parameters={"n": 1}).rpartition(" LIMIT ")[0])
    query = data.draw(limited.map("{} LIMIT $n".format) | queries)
    for schema, policy, number in calls * 2:
        for parameters in (None, {}, {"n": number}, {"n": float(number)}, {"n": number, "other": 1}):
            cached = validate(query, schema, policy, parameters)
            assert cached.diagnostics == validate(query, schema, policy, parameters, rules=[Idle()]).diagnostics
