"""What every chunk store offers, and every check that does not depend on the engine."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, TypeAdapter, ValidationError

from cypherguard.errors import UsageError
from cypherguard.tools.arguments import Text, arguments_model, explained, optional, required, validated
from cypherguard.tools.errors import StoreError, ToolError
from cypherguard.tools.filters import TEXT_OPERATORS, Filter, filter_list
from cypherguard.tools.stores.words import words

FORMAT_VERSION = 1
MAX_ROWS = 100
MAX_OFFSET = 10_000 - MAX_ROWS  # Elasticsearch pages no further
Row = dict[str, Any]
Store = TypeVar("Store", bound="RelationalStore")

# The allow-list: no other table or field name ever reaches an engine.
FIELDS = {"chunks": ("id", "document_id", "index", "text"), "documents": ("id", "title", "source")}


def _at_most(size: int) -> AfterValidator:
    def check(text: str) -> str:
        if "\0" in text or len(text.encode()) > size:
            raise UsageError(f"must be at most {size:,} bytes of UTF-8, with no NUL character")
        return text

    return AfterValidator(check)


# The limits are the tightest among the engines, so that data can move between them.
_Id = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True), _at_most(512)]
_Content = Annotated[str, _at_most(32_000)]
_Position = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    id: _Id
    metadata: dict[str, JsonValue] = {}


class _Document(_Record):
    title: _Content | None = None
    source: _Content | None = None


class _Chunk(_Record):
    text: _Content
    document_id: _Id | None = None
    index: _Position | None = None


_ALL_FIELDS = {field for fields in FIELDS.values() for field in fields}
SEARCH = arguments_model(
    query=required(Text, "Plain words. Quotes, operators and wildcards mean nothing here."),
    top_k=optional(int, "The most chunks to return.", 10, ge=1, le=MAX_ROWS),
)
LOOKUP = arguments_model(chunk_id=required(_Id, "The id of a chunk, as another tool returned it."))
QUERY = arguments_model(
    table=required(Literal["chunks", "documents"], " ".join(f"{t}: {', '.join(f)}." for t, f in FIELDS.items())),
    filters=optional(filter_list(_ALL_FIELDS, "field"), "Tests that must all hold. Letter case counts."),
    sort_by=optional(Literal[tuple(sorted(_ALL_FIELDS))], "The field to sort by.", "id"),
    sort_order=optional(Literal["asc", "desc"], "Rows that lack the field come last either way.", "asc"),
    limit=optional(int, "The most rows to return.", 25, ge=1, le=MAX_ROWS),
    offset=optional(int, "How many rows to skip.", 0, ge=0, le=MAX_OFFSET),
)
_NUMBER: TypeAdapter[int] = TypeAdapter(_Position)
_STRING: TypeAdapter[str] = TypeAdapter(Annotated[str, Field(coerce_numbers_to_str=True), _at_most(1000)])


class RelationalStore(ABC):
    """Documents and their chunks, with ranked search. A context manager; safe to share between threads.

    Bad input raises `ToolError`, and a failure of the engine `StoreError`.
    """

    def add_documents(self, documents: Iterable[Mapping[str, Any]]) -> None:
        """Add or replace documents: `id`, and optionally `title`, `source` and a `metadata` map."""
        self._add("documents", _Document, documents)

    def add_chunks(self, chunks: Iterable[Mapping[str, Any]]) -> None:
        """Add or replace chunks: `id` and `text`, and optionally `document_id`, `index` and a `metadata` map."""
        self._add("chunks", _Chunk, chunks)

    def search_chunks(self, query: str, top_k: int = 10) -> list[Row]:
        """The chunks that hold any word of `query`, best first, each with a `score`."""
        checked: Any = validated(SEARCH, {"query": query, "top_k": top_k})
        terms = list(dict.fromkeys(words(checked.query)))
        return [_loaded(row) for row in self._search(terms, checked.top_k)] if terms else []

    def get_chunk(self, chunk_id: str) -> Row | None:
        """One chunk, or None."""
        rows = self.query_records("chunks", [{"field": "id", "value": chunk_id}])
        return rows[0] if rows else None

    def query_records(
        self,
        table: str,
        filters: Iterable[Filter | Mapping[str, Any]] | None = None,
        sort_by: str = "id",
        sort_order: str = "asc",
        limit: int = 25,
        offset: int = 0,
    ) -> list[Row]:
        """The rows of `chunks` or `documents` that pass every filter. Ties are in the order of their ids."""
        given = {"table": table, "sort_by": sort_by, "sort_order": sort_order, "limit": limit, "offset": offset}
        query: Any = validated(QUERY, given | {"filters": [dict(test) for test in filters or ()]})
        for field in (query.sort_by, *(test.property for test in query.filters)):
            if field not in FIELDS[table]:
                raise ToolError(f"{table} has no field {field}; its fields are {', '.join(FIELDS[table])}")
        tests = [_typed(test) for test in query.filters]
        rows = self._select(table, tests, query.sort_by, query.sort_order, query.limit, query.offset)
        return [_loaded(row) for row in rows]

    @abstractmethod
    def close(self) -> None:
        """Release the connection."""

    def __enter__(self: Store) -> Store:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _add(self, table: str, model: type[_Record], records: Iterable[Mapping[str, Any]]) -> None:
        # Everything is checked before anything is written.
        rows = [validated(model, record, f"{table}[{at}]").model_dump() for at, record in enumerate(records)]
        for row in rows:
            row["metadata"] = json.dumps(row["metadata"])
            if table == "chunks":
                row["words"] = " ".join(words(row["text"]))
        if rows:
            self._write(table, rows)

    @abstractmethod
    def _write(self, table: str, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def _search(self, terms: Sequence[str], top_k: int) -> list[Row]: ...

    @abstractmethod
    def _select(
        self, table: str, filters: Sequence[Filter], sort_by: str, sort_order: str, limit: int, offset: int
    ) -> list[Row]: ...


def check_version(found: object, where: str) -> None:
    if found != FORMAT_VERSION:
        raise StoreError(f"{where} is not a chunk store of format {FORMAT_VERSION}, the one that this release reads")


def _typed(test: Filter) -> Filter:
    """The filter with a value of its field's type, since each engine compares mixed types differently."""
    if test.property == "index" and test.operator in TEXT_OPERATORS:
        raise ToolError(f"index is a number, and {test.operator} is for text")
    try:
        value = (_NUMBER if test.property == "index" else _STRING).validate_python(test.value)
    except ValidationError as error:
        raise ToolError(explained(error, test.property)) from None
    return test.model_copy(update={"value": value})


def _loaded(row: Row) -> Row:
    return row | {"metadata": json.loads(row["metadata"])}
