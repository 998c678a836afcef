"""The arguments and the answer of a tool that shows a schema of any size."""

from __future__ import annotations

from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from cypherguard.schema import GraphSchema
from cypherguard.schema.forms.structured import encode
from cypherguard.schema.outline import outline_of
from cypherguard.schema.selection import DEFAULT_MAX_CHARS, LEAST_MAX_CHARS, pages
from cypherguard.tools.arguments import Text, known_name, optional
from cypherguard.tools.errors import ToolError

DESCRIPTION = "A large schema comes in part, and says so: then ask by `labels` or `search`, or for the next `page`."
ARGUMENTS = {
    "search": optional(Text, "Words or a question. Shows what matches them, and its surroundings."),
    "labels": optional(Annotated[list[Text], Field(max_length=50)], "Labels or relationship types to show in full."),
    "page": optional(int, "Which page of the answer.", 1, ge=1),
}
# How many times longer than the prompt text each format can be.
_GROWTH = {"text": 1, "markdown": 2, "json": 6}
_ROOM_FOR_ADVICE = 200


def schema_page(schema: GraphSchema, args: Any, format: str = "text", max_chars: int = DEFAULT_MAX_CHARS) -> str:
    names = [known_name(name, schema.labels | schema.relationship_types) for name in args.labels or ()]
    if not (names or args.search) and args.page == 1 and len(whole := _whole(schema, format)) <= max_chars:
        return whole
    room = max((max_chars - _ROOM_FOR_ADVICE) // _GROWTH[format], LEAST_MAX_CHARS)
    found = list(islice(pages(schema, room, args.search or "", names), args.page))
    if not found:
        raise ToolError("Nothing in the schema matches. Without arguments, this tool lists the names.")
    if len(found) < args.page:
        raise ToolError(f"The last page is {len(found)}.")
    page = found[-1]
    advice = (
        f"Ask by `labels` or `search`, or go on with page {args.page + 1}." if page.more else "This is the last page."
    )
    if format == "text":
        return f"{page.text()}\n{advice}"
    remarks = [*page.names.splitlines(), f"{page.note()} {advice}".strip()]
    if format == "markdown":
        return "\n".join([page.part_of(schema).to_markdown(), *remarks])
    return encode(page.part_of(schema).to_dict() | {"metadata": remarks})


def _whole(schema: GraphSchema, format: str) -> str:
    if format == "text":
        return outline_of(schema).whole
    return schema.to_markdown() if format == "markdown" else schema.to_json()
