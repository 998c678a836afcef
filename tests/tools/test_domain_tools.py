import datetime
import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from cypherguard import QueryRejected
from cypherguard.examples import survey
from cypherguard.tools import Toolbox, ToolError, tool
from tests.docs import run_page
from tests.tools.graphs import PEOPLE, PEOPLE_SCHEMA, WRITING, connect, loaded


@pytest.fixture(scope="module")
def writable(neo4j_latest):
    with loaded(neo4j_latest, PEOPLE, policy=WRITING) as db:
        survey.load(db)
        survey.load(db)
        yield db


@pytest.fixture(scope="module")
def db(neo4j_latest, writable):
    with connect(neo4j_latest) as db:
        yield db


def test_get_answer_options(db):
    assert survey.get_answer_options.run({"question": "YOUR HEALTH"}, db) == {
        "question": "How would you rate your health this year?",
        "options": ["Very good", "Good", "Fair", "Poor"],
    }
    several = survey.get_answer_options.run({"question": "how often"}, db)
    assert several["also_matched"] == ["How often do you talk to your neighbours?"]
    assert "open question" in survey.get_answer_options.run({"question": "make you trust"}, db)["note"]


def test_find_questions_about(db):
    assert [row["question"] for row in survey.find_questions_about.run({"concept": "health"}, db)] == [
        "How often do you exercise?",
        "How would you rate your health this year?",
    ]


@pytest.mark.parametrize(
    "call", [("get_answer_options", {"question": "pets"}), ("find_questions_about", {"concept": "pets"})]
)
def test_no_match_is_an_error_that_says_so(db, call):
    result = Toolbox(survey.TOOLS).answer(*call, db)
    assert result.is_error and list(result.value) == ["error"]
    assert "found nothing" in result.text and "pets" in result.text


def test_a_recipe_takes_typed_parameters_and_a_limit(db):
    @tool(cypher="MATCH (p:Person) WHERE p.born < $day RETURN p.name AS name ORDER BY name LIMIT $count")
    def born_before(day: datetime.date, count: int = 2):
        """Return people."""

    box = Toolbox([born_before])
    assert born_before.run({"day": "1900-01-01"}, db) == [{"name": "Ada"}]
    assert box.answer("born_before", {"day": "2000-01-01"}, db).text.endswith("there may be more.]")
    assert not box.answer("born_before", {"day": "2000-01-01", "count": 3}, db).reached_limit
    with pytest.raises(QueryRejected):
        born_before.to_cypher({"day": "2000-01-01", "count": 101})


def test_a_recipe_that_writes_must_say_so(writable):
    def add_city(name: str):
        """Add a city."""

    with pytest.raises(QueryRejected):
        tool(cypher="CREATE (:City {name: $name})")(add_city)
    made = tool(cypher="CREATE (:City {name: $name})", writes=True)(add_city)
    assert made.writes and Toolbox([made]).answer("add_city", {"name": "Oslo"}, writable).text == "Done."
    assert writable.execute("MATCH (c:City {name: 'Oslo'}) RETURN count(c) AS n") == [{"n": 1}]


def test_the_manual(db, writable):
    run_page("docs/domain-tools.md", db=db, writable=writable)


@pytest.mark.parametrize(
    ("cypher", "message"),
    [
        ("MATCH (p:Persn {name: $name}) RETURN p", "Persn"),
        ("MATCH (p:Person {name: $name} RETURN p", "never closed"),
        ("MATCH (p:Person {name: $name}) RETURN p LIMIT 500", "100"),
        ("MATCH (p:Person {name: $nam}) RETURN p", r"uses \$nam"),
        ("MATCH (p:Person) RETURN p", "takes name, which the query does not use"),
    ],
)
def test_a_recipe_is_checked_when_it_is_defined(cypher, message):
    with pytest.raises(ValueError, match=message):

        @tool(cypher=cypher, schema=PEOPLE_SCHEMA)
        def find(name: str):
            """Return a person."""


class Span(BaseModel):
    title: str
    days: int = 1


def test_a_function_gets_checked_arguments_and_the_database():
    @tool
    def plan(
        db: "NotImported",  # noqa: F821
        span: Span,
        json: Annotated[int, Field(ge=0, description="A count.")],
        unit: Literal["day"] = "day",
        note: str = Field("none", description="A note."),
    ):
        """Return what it was given."""
        return [db, span, json, unit, note]

    properties = plan.spec("mcp")["inputSchema"]["properties"]
    assert list(properties) == ["span", "json", "unit", "note"] and "title" in properties["span"]["properties"]
    assert properties["json"] == {"type": "integer", "minimum": 0, "description": "A count."}
    given = {"span": {"title": "T", "days": None}, "json": "3"}
    assert plan.run(given, "the db") == ["the db", Span(title="T"), 3, "day", "none"]
    with pytest.raises(ToolError, match="db: not known"):
        plan.run(given | {"db": "mine"})


def test_a_function_that_cannot_be_a_tool_is_refused():
    def untyped(x):
        """Text."""

    def undocumented(x: int): ...

    async def awaited(x: int):
        """Text."""

    for function, message in ((untyped, "needs a type"), (undocumented, "needs a docstring"), (awaited, "is async")):
        with pytest.raises((TypeError, ValueError), match=message):
            tool(function)


@tool
def echo(value: list | int | None = None):
    """Return the value."""
    if value == 13:
        raise RuntimeError("password=hunter2")
    return value


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"value": 0}, "0"),
        ({"value": []}, '{"error": "echo found nothing that matches'),
        ({"value": 13}, "Error: echo failed with RuntimeError."),
        ('{"value": ', "Error: the arguments: not valid JSON"),
        ("[1]", "Error: the arguments must be a JSON object"),
        ('{"value": [NaN]}', "Error: nan is not a number"),
        ({"value": 2**63}, "Error: an integer must fit in 64 bits"),
        ({"value": ["x" * 1_000_001]}, "Error: the arguments are too large"),
        ({"value": json.loads("[" * 30 + "]" * 30)}, "Error: the arguments are too large"),
        ({"value": ["é" * 40] * 9}, f'["{"é" * 40}", "{"é" * 40}"]\n[Cut for size after 2 of 9 rows.'),
        ({"value": ["x" * 300]}, f'["{"x" * 65}… <of 300 characters>"]\n[Cut for size after 1 of 1 rows'),
    ],
)
def test_every_call_is_answered_with_text(arguments, text):
    result = Toolbox([echo], max_result_chars=200).answer("echo", arguments)
    assert result.text.startswith(text)
    assert result.is_error == ("rror" in text)
