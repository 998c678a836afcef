"""Two domain tools over the questions of a survey, and a small invented survey to try them on."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field, StringConstraints

from cypherguard.schema import GraphSchema, NodeModel, RelationshipModel
from cypherguard.tools import tool

__all__ = ["SCHEMA", "TOOLS", "find_questions_about", "get_answer_options", "load"]


class QuestionItem(NodeModel):
    name: str
    question_text: str


class CodeList(NodeModel):
    name: str


class Category(NodeModel):
    label: str
    code: int


class Concept(NodeModel):
    name: str


class UsesCodeList(RelationshipModel):
    __rel_type__, __source__, __target__ = "USES_CODELIST", QuestionItem, CodeList


class HasCategory(RelationshipModel):
    __rel_type__, __source__, __target__ = "HAS_CATEGORY", CodeList, Category


class UsesConcept(RelationshipModel):
    __rel_type__, __source__, __target__ = "USES_CONCEPT", QuestionItem, Concept


SCHEMA = GraphSchema.from_models([UsesCodeList, HasCategory, UsesConcept])

# Every text contains the empty string.
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


@tool(
    schema=SCHEMA,
    cypher="""
    MATCH (q:QuestionItem) WHERE toLower(q.question_text) CONTAINS toLower($question)
    WITH q ORDER BY size(q.question_text), q.name LIMIT 10
    OPTIONAL MATCH (q)-[:USES_CODELIST]->(:CodeList)-[:HAS_CATEGORY]->(c:Category)
    WITH q, c ORDER BY c.code
    RETURN q.question_text AS question, collect(c.label) AS options ORDER BY size(question), question LIMIT 10
    """,
)
def get_answer_options(
    question: Annotated[_Words, Field(description="Any part of the question's text, in any letter case.")],
    rows: list[dict[str, Any]],
) -> dict[str, Any]:
    """Return one survey question with the complete list of its answer options, in order.

    Call it when asked how a question can be answered. If several questions match, it returns the shortest and lists
    the others under `also_matched`.
    """
    best, *others = rows
    if not best["options"]:
        best = {"question": best["question"], "note": "This is an open question: it has no list of options."}
    return best | ({"also_matched": [row["question"] for row in others]} if others else {})


@tool(
    schema=SCHEMA,
    cypher="""
    MATCH (q:QuestionItem)-[:USES_CONCEPT]->(c:Concept) WHERE toLower(c.name) CONTAINS toLower($concept)
    RETURN q.question_text AS question, c.name AS concept ORDER BY concept, question LIMIT 100
    """,
)
def find_questions_about(
    concept: Annotated[_Words, Field(description="Any part of a concept's name, in any letter case.")],
) -> None:
    """Return the survey questions that measure a concept, such as health or trust.

    Call it to find questions by topic. Fewer than 100 rows means that the result is complete.
    """


TOOLS = [get_answer_options, find_questions_about]

_CODE_LISTS = {
    "quality": ["Very good", "Good", "Fair", "Poor"],
    "frequency": ["Every day", "Most weeks", "Rarely", "Never"],
    "extent": ["A great deal", "Somewhat", "Not at all"],
}
_QUESTIONS = [
    ("q1", "How would you rate your health this year?", "quality", "Health"),
    ("q2", "How often do you exercise?", "frequency", "Health"),
    ("q3", "How often do you talk to your neighbours?", "frequency", "Social contact"),
    ("q4", "How much do you trust the local council?", "extent", "Trust"),
    ("q5", "What would make you trust it more?", None, "Trust"),
]
_LOAD_CODE_LIST = """
MERGE (codes:CodeList {name: $name}) WITH codes UNWIND range(1, size($labels)) AS code
MERGE (codes)-[:HAS_CATEGORY]->(:Category {code: code, label: $labels[code - 1]})
"""
_LOAD_QUESTION = """
MERGE (q:QuestionItem {name: $name, question_text: $text}) MERGE (c:Concept {name: $concept})
MERGE (q)-[:USES_CONCEPT]->(c) WITH q MATCH (codes:CodeList {name: $codes}) MERGE (q)-[:USES_CODELIST]->(codes)
"""


def load(db: Any) -> None:
    """Write the example survey through a database whose policy allows writes. A second call changes nothing."""
    for name, labels in _CODE_LISTS.items():
        db.execute(_LOAD_CODE_LIST, {"name": name, "labels": labels})
    for question in _QUESTIONS:
        db.execute(_LOAD_QUESTION, dict(zip(("name", "text", "codes", "concept"), question, strict=True)))
