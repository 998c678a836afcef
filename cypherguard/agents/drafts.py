"""`CypherDraft`, and how one is read from a model's reply."""

from __future__ import annotations

from pydantic import BaseModel, Field

from cypherguard.agents.replies import Reply
from cypherguard.errors import CypherGuardError
from cypherguard.gate import extract_cypher
from cypherguard.tools import ToolError
from cypherguard.tools.arguments import validated
from cypherguard.tools.json_schema import decoded, schema_of, strict_schema


class CypherDraft(BaseModel):
    """A model's proposal. Nothing in it is trusted: the gate decides, whatever `uses_only_schema` claims."""

    cypher: str = Field(description="One Cypher query, or an empty string if the graph cannot answer the question.")
    rationale: str = Field(description="One sentence: how the query answers the question, or why none can.")
    uses_only_schema: bool = Field(description="Whether every label, type and property in the query is in the schema.")


DRAFT_SCHEMA = strict_schema(schema_of(CypherDraft))


class UnreadableDraft(CypherGuardError, ValueError):
    """A reply that holds no draft. The text is written for the model."""


def read_draft(reply: Reply) -> CypherDraft:
    if reply["finish_reason"] == "refusal":
        return CypherDraft(cypher="", rationale=reply["content"] or "The model declined.", uses_only_schema=True)
    if reply["finish_reason"] == "length":
        raise UnreadableDraft("The reply was cut off at the token limit. Write a shorter one.")
    # A server that ignores the response format lets the model think aloud, or fence its JSON.
    text = reply["content"].strip()
    if not text.startswith("{"):
        text = text.rpartition("</think>")[2]
        text = text[text.find("{") : text.rfind("}") + 1]
    try:
        draft = validated(CypherDraft, decoded(text, "it"))
    except ToolError as error:
        raise UnreadableDraft(f"The reply is not the JSON object that was asked for: {error}") from None
    return draft.model_copy(update={"cypher": extract_cypher(draft.cypher)})
