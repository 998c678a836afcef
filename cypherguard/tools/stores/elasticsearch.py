"""The chunk store on Elasticsearch, through its official client."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cypherguard.errors import UsageError
from cypherguard.tools.errors import StoreError
from cypherguard.tools.extras import needs_extra
from cypherguard.tools.filters import Filter
from cypherguard.tools.stores.base import FIELDS, FORMAT_VERSION, RelationalStore, Row, check_version

_WILDCARD_ESCAPES = str.maketrans({"\\": "\\\\", "*": "\\*", "?": "\\?"})


class ElasticsearchRelationalStore(RelationalStore):
    """A store in the indexes `PREFIX-chunks` and `PREFIX-documents`, which are created if need be.

    `options`, such as `api_key` and `ca_certs`, go to `elasticsearch.Elasticsearch`.
    """

    def __init__(self, url: str, *, prefix: str = "cypherguard", **options: Any) -> None:
        with needs_extra("elasticsearch"):
            from elasticsearch import Elasticsearch
        # A comma or a star would address other people's indexes.
        if not prefix.replace("-", "").replace("_", "").isalnum() or prefix != prefix.lower():
            raise UsageError(f"prefix takes lower-case letters, digits, - and _, not {prefix!r}")
        self._indexes = {table: f"{prefix}-{table}" for table in FIELDS}
        self._client = Elasticsearch(url, **{"request_timeout": 30, **options})
        try:
            with _store_errors():
                for table in FIELDS:
                    self._set_up(table)
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def _set_up(self, table: str) -> None:
        from elasticsearch import BadRequestError

        index = self._indexes[table]
        if not self._client.indices.exists(index=index):
            fields = {field: {"type": "long" if field == "index" else "keyword"} for field in FIELDS[table]}
            fields["words"] = {"type": "text", "analyzer": "whitespace"}
            mappings = {"_meta": {"cypherguard_format": FORMAT_VERSION}, "dynamic": False, "properties": fields}
            try:
                self._client.indices.create(index=index, mappings=mappings)
            except BadRequestError as error:
                if error.error != "resource_already_exists_exception":
                    raise
        for found in self._client.indices.get_mapping(index=index).body.values():
            check_version(found["mappings"].get("_meta", {}).get("cypherguard_format"), index)

    def _write(self, table: str, rows: Sequence[Row]) -> None:
        from elasticsearch.helpers import bulk

        index = self._indexes[table]
        with _store_errors():
            bulk(self._client, ({"_index": index, "_id": row["id"], "_source": row} for row in rows), max_retries=3)
            self._client.indices.refresh(index=index)

    def _search(self, terms: Sequence[str], top_k: int) -> list[Row]:
        hits = self._hits("chunks", query={"match": {"words": " ".join(terms)}}, sort=["_score", "id"], size=top_k)
        return [hit["_source"] | {"score": hit["_score"]} for hit in hits]

    def _select(
        self, table: str, filters: Sequence[Filter], sort_by: str, sort_order: str, limit: int, offset: int
    ) -> list[Row]:
        query = {"bool": {"filter": [_condition(test) for test in filters]}}
        sort: list[Any] = [{sort_by: {"order": sort_order, "missing": "_last"}}]
        if sort_by != "id":
            sort.append("id")
        return [hit["_source"] for hit in self._hits(table, query=query, sort=sort, size=limit, from_=offset)]

    def _hits(self, table: str, **request: Any) -> list[Row]:
        with _store_errors():
            found = self._client.search(
                index=self._indexes[table], source_excludes=["words"], allow_partial_search_results=False, **request
            )
        return list(found["hits"]["hits"])


def _condition(test: Filter) -> dict[str, Any]:
    field, value = test.property, test.value
    if test.operator == "eq":
        return {"term": {field: value}}
    if test.operator == "neq":
        return {"bool": {"filter": {"exists": {"field": field}}, "must_not": {"term": {field: value}}}}
    if test.operator == "starts_with":
        return {"prefix": {field: value}}
    if test.operator == "contains":
        return {"wildcard": {field: f"*{value.translate(_WILDCARD_ESCAPES)}*"}}
    return {"range": {field: {test.operator: value}}}


@contextmanager
def _store_errors() -> Iterator[None]:
    from elasticsearch import ApiError, TransportError
    from elasticsearch.helpers import BulkIndexError

    try:
        yield
    except BulkIndexError as error:
        raise StoreError(f"Elasticsearch: {error} The first: {error.errors[0]['index'].get('error')}") from error
    except (ApiError, TransportError) as error:
        raise StoreError(f"Elasticsearch: {error}") from error
