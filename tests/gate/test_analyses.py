"""Every analysis is held to every node class: it handles the class, or it assumes the worst."""

import pytest

from cypherguard import GraphSchema, Policy, Writes, parse, validate
from cypherguard.analysis import dataflow
from cypherguard.analysis.access.changes import ChangeFlow
from cypherguard.analysis.access.flow import ElementFlow
from cypherguard.analysis.binder.state import BINDERS
from cypherguard.analysis.grain import Grain
from cypherguard.analysis.readings import analysed
from cypherguard.analysis.rows import RowBounds
from cypherguard.analysis.semantics.checker import TypeCheck
from cypherguard.database.plan.sizes import Sizes
from cypherguard.lint.inference import _Statement
from cypherguard.lint.shapes import Shapes
from cypherguard.syntax import nodes as n

_CLASSES = [cls for name in n.__all__ if isinstance(cls := getattr(n, name), type)]
CONCRETE = [cls for cls in _CLASSES if not any(sub in _CLASSES for sub in cls.__subclasses__())]
VISITED = [cls for cls in CONCRETE if issubclass(cls, n.Expression | n.Clause | n.Query)]


def test_the_binder_knows_every_clause_and_query():
    assert [cls for cls in VISITED if not issubclass(cls, n.Expression) and cls not in BINDERS] == []


@pytest.mark.parametrize("analysis", [TypeCheck, ElementFlow, ChangeFlow])
def test_an_analysis_that_can_refuse_handles_every_class(analysis):
    assert [cls.__name__ for cls in VISITED if cls not in analysis.handlers] == []


def test_no_analysis_is_missing_from_this_file():
    def below(cls):
        return {each for sub in cls.__subclasses__() for each in (sub, *below(sub))}

    assert below(dataflow.Dataflow) == {TypeCheck, ElementFlow, ChangeFlow, RowBounds, Sizes, Shapes, _Statement, Grain}


@pytest.mark.parametrize(
    ("analysis", "policy", "code"),
    [
        (TypeCheck, Policy(), "internal-error"),
        (ElementFlow, Policy(hidden_labels={"Case"}), "opaque"),
        (ChangeFlow, Policy(writes=Writes(create={"Memory"})), "unlisted-write"),
    ],
)
def test_a_clause_without_a_handler_is_refused(monkeypatch, analysis, policy, code):
    monkeypatch.delitem(analysis.handlers, n.Filter)
    report = validate(f"WITH '{code}' AS x FILTER x <> '' CREATE (:Memory)", policy=policy)
    assert code in [found.code for found in report.errors]


def test_a_clause_that_the_row_bound_does_not_know_is_unbounded():
    class Novel(n.Clause):
        effect = "read"

    flow = RowBounds(analysed("RETURN 1", 25)[0], None, None)
    assert flow.rows_after(Novel()).most == float("inf")


def test_the_binder_resolves_each_use_and_names_columns_as_the_server_does():
    [facts] = analysed("MATCH (a) WITH a AS b, 1 AS a RETURN a, [ b ] LIMIT 1", 25)
    _, projection, result = facts.tree.query.clauses
    assert facts.definitions[id(result.items[0].expression)] is facts.columns[id(projection)]["a"]
    assert list(facts.columns[id(result)]) == ["a", "[ b ]"]
    assert facts.tree == parse(facts.text)


def test_an_aggregate_undoes_what_a_subquery_proved_of_an_imported_node():
    query = "MATCH (c) CALL (c) { MATCH (c:Company) WITH *, count(*) AS k RETURN c.salary AS s } RETURN s LIMIT 1"
    schema = GraphSchema(node_properties={"Person": {"salary": "INTEGER"}, "Company": {"salary": "INTEGER"}})
    report = validate(query, schema, Policy(hidden_properties={"Person": {"salary"}}))
    assert "hidden-property" in [found.code for found in report.errors]
