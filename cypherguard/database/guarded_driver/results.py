"""Results that were read in full, within the caps, before the caller sees them."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, cast

import neo4j
from neo4j.exceptions import ResultConsumedError, ResultNotSingleError
from neo4j.graph import Graph

from cypherguard.database.steps import Reply
from cypherguard.errors import UsageError


class BufferedResult(neo4j.Result):
    """Every public method is overridden, so the driver's own state is neither set up nor needed."""

    def __init__(self, reply: Reply) -> None:
        self._reply, self._waiting = reply, deque(reply.records)
        self._spent = False
        if reply.truncated:
            reply.summary.metadata["truncated"] = True

    def __iter__(self) -> Iterator[neo4j.Record]:
        while self._remaining():
            yield self._waiting.popleft()

    def __next__(self) -> neo4j.Record:
        return next(iter(self))

    def keys(self) -> tuple[str, ...]:
        return self._reply.columns

    def consume(self) -> neo4j.ResultSummary:
        self._spent = True
        return cast(neo4j.ResultSummary, self._reply.summary)

    def closed(self) -> bool:
        return self._spent

    def single(self, strict: bool = False) -> Any:
        records = list(self)
        if strict and len(records) != 1:
            raise ResultNotSingleError(self, f"Expected one record, but found {len(records)}.")
        if len(records) > 1:
            warnings.warn("Expected a result with a single record, but found multiple.", stacklevel=2)
        return records[0] if records else None

    def fetch(self, n: int) -> list[neo4j.Record]:
        return [self._waiting.popleft() for _ in range(min(n, len(self._remaining())))]

    def peek(self) -> neo4j.Record | None:
        return next(iter(self._remaining()), None)

    def graph(self) -> Graph:
        if self._reply.graph is None:
            raise UsageError("This result was cut at the policy's caps, so it has no graph(). Read its records.")
        return self._reply.graph

    def value(self, key: int | str = 0, default: object = None) -> list[Any]:
        return [record.value(key, default) for record in self]

    def values(self, *keys: int | str) -> list[list[Any]]:
        return [record.values(*keys) for record in self]

    def data(self, *keys: int | str) -> list[dict[str, Any]]:
        return [record.data(*keys) for record in self]

    def to_eager_result(self) -> neo4j.EagerResult:
        return neo4j.EagerResult(list(self), self.consume(), list(self._reply.columns))

    def to_df(self, expand: bool = False, parse_dates: bool = False) -> Any:
        if expand or parse_dates:
            raise UsageError("A guarded result has to_df() without expand and parse_dates only.")
        from importlib import import_module

        return import_module("pandas").DataFrame(self.values(), columns=self._reply.columns)

    def _remaining(self) -> deque[neo4j.Record]:
        if self._spent:
            raise ResultConsumedError(self, "The result has been consumed.")
        return self._waiting


def _awaited(name: str) -> Any:
    async def method(self: AsyncBufferedResult, *arguments: Any, **options: Any) -> Any:
        return getattr(self._buffered, name)(*arguments, **options)

    return method


class AsyncBufferedResult(neo4j.AsyncResult):
    def __init__(self, buffered: BufferedResult) -> None:
        self._buffered = buffered

    async def __aiter__(self) -> AsyncIterator[neo4j.Record]:
        for record in self._buffered:
            yield record

    async def __anext__(self) -> neo4j.Record:
        if (record := next(self._buffered, None)) is None:
            raise StopAsyncIteration
        return record

    def keys(self) -> tuple[str, ...]:
        return self._buffered.keys()

    def closed(self) -> bool:
        return self._buffered.closed()

    consume, single, fetch, peek, graph = map(_awaited, ("consume", "single", "fetch", "peek", "graph"))
    value, values, data = map(_awaited, ("value", "values", "data"))
    to_eager_result, to_df = map(_awaited, ("to_eager_result", "to_df"))


def transformed(result: BufferedResult | AsyncBufferedResult, transformer: Callable[[Any], Any]) -> Any:
    """Apply a `result_transformer_`. For one such as `neo4j.Result.single`, that means our method of that name."""
    name = getattr(transformer, "__name__", "")
    is_method = any(getattr(cls, name, None) is transformer for cls in (neo4j.Result, neo4j.AsyncResult))
    return getattr(result, name)() if is_method else transformer(result)
