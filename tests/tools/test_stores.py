"""One contract, on all three engines."""

import functools
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings

from cypherguard.strategies import hostile_text
from cypherguard.tools import (
    ElasticsearchRelationalStore,
    PostgresRelationalStore,
    SqliteRelationalStore,
    StoreError,
    ToolError,
    execute_relational_tool,
)
from tests.docs import run_page
from tests.servers.neo4j import free_port
from tests.tools.graphs import CHUNKS, DOCUMENTS


@pytest.fixture(scope="module", params=["sqlite", "postgres", "elasticsearch"])
def opener(request, tmp_path_factory):
    """Opens the store of a given name."""
    run = uuid.uuid4().hex[:8]
    if request.param == "sqlite":
        folder = tmp_path_factory.mktemp("stores")
        return lambda name: SqliteRelationalStore(path=folder / name)
    if request.param == "postgres":
        dsn = request.getfixturevalue("postgres_dsn")
        return lambda name: PostgresRelationalStore(dsn, schema=f'test "{run}" {name}')
    url = request.getfixturevalue("elasticsearch_url")
    return lambda name: ElasticsearchRelationalStore(url, prefix=f"test-{run}-{name}")


@pytest.fixture(scope="module")
def store(opener):
    with opener("main") as store:
        store.add_documents(DOCUMENTS)
        store.add_chunks(CHUNKS)
        yield store


def ids(store, name, **arguments):
    return [row["id"] for row in execute_relational_tool(name, arguments, store)]


def test_search_ranks_by_frequency_and_rarity(store):
    found = execute_relational_tool("search_chunks", {"query": "engine"}, store)
    assert [row["id"] for row in found] == ["c3", "c1"]
    assert found[0]["score"] > found[1]["score"] > 0
    assert found[0] == CHUNKS[2] | {"metadata": {}, "score": found[0]["score"]}
    assert ids(store, "search_chunks", query="the patent", top_k=1) == ["c7"]
    assert ids(store, "search_chunks", query="Did Ada see the engine?", top_k=1) == ["c1"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("EMILE", ["c2"]),
        ("cafe\u0301", ["c4"]),
        ("bar", ["c4"]),
        ("tag", ["c4"]),
        ("東京", ["c5"]),
        ("москва", ["c5"]),
        ("हिन्दी", ["c5"]),
        ("NOT", ["c4"]),
        ("-jacquard", ["c7"]),
        ('text:"patent', ["c7"]),
        ("NEAR(", ["c4"]),
        ("eng*", []),
        ("*", []),
    ],
)
def test_search_text_is_words_and_never_syntax(store, query, expected):
    assert ids(store, "search_chunks", query=query) == expected


def test_get_chunk(store):
    assert execute_relational_tool("get_chunk", {"chunk_id": "c2"}, store) == CHUNKS[1] | {"metadata": {}}
    assert "No chunk has the id 'C2'" in execute_relational_tool("get_chunk", {"chunk_id": "C2"}, store)["error"]


@pytest.mark.parametrize(
    ("table", "field", "operator", "value", "expected"),
    [
        ("chunks", "document_id", "eq", "d2", ["c4", "c5"]),
        ("chunks", "document_id", "neq", "d1", ["c4", "c5"]),
        ("chunks", "index", "gt", 2, ["c3"]),
        ("chunks", "index", "gte", "2", ["c3", "c4"]),
        ("chunks", "index", "lt", 1, ["c1", "c5"]),
        ("chunks", "id", "lte", "c2", ["c1", "c2"]),
        ("chunks", "text", "contains", "met Ada", ["c2"]),
        ("chunks", "text", "contains", "ada", []),
        ("chunks", "text", "starts_with", "The ", ["c3", "c6"]),
        *(("documents", "title", "contains", wildcard, ["d2"]) for wildcard in "%_*?\\"),
    ],
)
def test_filters(store, table, field, operator, value, expected):
    filters = [{"field": field, "operator": operator, "value": value}]
    assert ids(store, "query_records", table=table, filters=filters) == expected


def test_sorting_and_paging(store):
    query = functools.partial(ids, store, "query_records")
    assert query(table="chunks", sort_by="index") == ["c1", "c5", "c2", "c4", "c3", "c6", "c7"]
    assert query(table="chunks", sort_by="index", sort_order="desc", limit=3, offset=3) == ["c1", "c5", "c6"]
    assert query(table="documents", sort_by="title") == ["d1", "d2", "d3"]
    assert store.query_records("documents", limit=1) == DOCUMENTS[:1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"table": "sqlite_master"}, "table: Input should be 'chunks' or 'documents'"),
        ({"table": "chunks", "sort_by": "id; DROP TABLE chunks"}, "sort_by: Input should be"),
        ({"table": "chunks", "sort_order": "asc, 1"}, "sort_order: Input should be"),
        ({"table": "documents", "sort_by": "index"}, "documents has no field index; its fields are id, title, source"),
        ({"table": "chunks", "filters": [{"field": "words", "value": "a"}]}, r"filters\[0\].field"),
        ({"table": "chunks", "filters": [{"field": "index", "value": "a"}]}, "index: Input should be a valid integer"),
        ({"table": "chunks", "limit": 101}, "less than or equal to 100"),
    ],
)
def test_names_come_from_the_allow_list(store, arguments, message):
    with pytest.raises(ToolError, match=message):
        execute_relational_tool("query_records", arguments, store)


@settings(max_examples=40)
@given(text=hostile_text())
def test_hostile_text_is_a_value_or_is_refused(store, text):
    def outcome(name, **arguments):
        try:
            return execute_relational_tool(name, arguments, store)
        except ToolError:
            return None

    for argument in ("table", "sort_by", "sort_order"):
        assert outcome("query_records", **{"table": "chunks", argument: text}) is None
    for argument in ("limit", "offset"):
        assert outcome("query_records", table="chunks", **{argument: f"1 x{text}"}) is None
    for part in ("field", "operator"):
        assert outcome("query_records", table="chunks", filters=[{"field": "id", "value": "c1", part: text}]) is None
    for operator, holds in {"eq": str.__eq__, "contains": str.__contains__, "starts_with": str.startswith}.items():
        rows = outcome(
            "query_records", table="chunks", filters=[{"field": "text", "operator": operator, "value": text}]
        )
        assert rows is None or [row["id"] for row in rows] == [c["id"] for c in CHUNKS if holds(c["text"], text)]
    assert "error" in (outcome("get_chunk", chunk_id=text) or {"error": "refused"})
    assert outcome("search_chunks", query="engine", top_k=f"1 x{text}") is None
    rows = outcome("search_chunks", query=f"jacquard {text}")
    assert rows is None or "c7" in [row["id"] for row in rows]


def test_adding_replaces_by_id_and_lasts(opener):
    with opener("replaced") as store:
        store.add_chunks([{"id": 1, "text": "first"}])
        store.add_chunks([{"id": "1", "text": "second " + "x" * 3000, "metadata": {"page": [1]}}])
        with pytest.raises(ToolError, match=r"chunks\[1\].page: not known"):
            store.add_chunks([{"id": "2", "text": "third"}, {"id": "3", "text": "third", "page": 1}])
    with opener("replaced") as store:
        assert store.search_chunks("first third") == []
        assert [(row["id"], row["metadata"]) for row in store.search_chunks("x" * 900)] == [("1", {"page": [1]})]


def test_threads_share_a_store(store):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: len(store.search_chunks("ada")), range(32))) == [2] * 32


def test_sqlite_leaves_other_files_alone(tmp_path):
    (tmp_path / "text").write_text("not a database, but long enough to be looked at")
    with pytest.raises(StoreError, match="not a database"):
        SqliteRelationalStore(path=tmp_path / "text")
    SqliteRelationalStore(path=tmp_path / "later").close()
    connection = sqlite3.connect(tmp_path / "later", isolation_level=None)
    connection.execute("UPDATE cypherguard_format SET version = 2")
    connection.close()
    with pytest.raises(StoreError, match="not a chunk store of format 1"):
        SqliteRelationalStore(path=tmp_path / "later")


def test_postgres_reconnects(postgres_dsn):
    import psycopg

    name = f"dropped_{uuid.uuid4().hex[:8]}"
    dsn = psycopg.conninfo.make_conninfo(postgres_dsn, application_name=name)
    with PostgresRelationalStore(dsn, schema=name) as store, psycopg.connect(postgres_dsn) as admin:
        store.add_chunks(CHUNKS)
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = %s", [name]
        )
        with pytest.raises(StoreError):
            store.get_chunk("c1")
        assert store.get_chunk("c1")["index"] == 0


def test_stores_behind_pgbouncer_keep_their_rows_apart(pgbouncer_dsn):
    run = uuid.uuid4().hex[:8]
    with (
        PostgresRelationalStore(pgbouncer_dsn, schema=f"first_{run}") as first,
        PostgresRelationalStore(pgbouncer_dsn, schema=f"second_{run}") as second,
    ):
        for store, name in ((first, "first"), (second, "second")):
            store.add_chunks([{"id": "c", "text": f"{name} text"}])
        for _ in range(8):  # psycopg would prepare a statement after five runs
            assert [store.get_chunk("c")["text"] for store in (first, second)] == ["first text", "second text"]
            assert [row["text"] for row in first.search_chunks("text")] == ["first text"]


def test_a_store_leaves_nothing_in_a_pooled_session(pgbouncer_dsn):
    import psycopg

    state = "SELECT current_setting('search_path'), current_setting('statement_timeout'), count(*)"
    with psycopg.connect(pgbouncer_dsn, autocommit=True) as other:
        before = other.execute(f"{state} FROM pg_prepared_statements").fetchone()
        with PostgresRelationalStore(pgbouncer_dsn, schema=f"pooled_{uuid.uuid4().hex[:8]}", timeout=7) as store:
            store.add_chunks(CHUNKS)
            assert other.execute(f"{state} FROM pg_prepared_statements").fetchone() == before


@pytest.mark.parametrize(
    ("store_class", "address", "package"),
    [
        (PostgresRelationalStore, "postgresql://me:hunter2@127.0.0.1:{}/db", "psycopg"),
        (PostgresRelationalStore, "postgresql+psycopg://me:hunter2@127.0.0.1:{}/db", "psycopg"),
        (ElasticsearchRelationalStore, "http://me:hunter2@127.0.0.1:{}", "elasticsearch"),
    ],
)
def test_a_server_that_is_down_is_a_store_error_without_the_password(store_class, address, package):
    pytest.importorskip(package)
    with pytest.raises(StoreError) as caught:
        store_class(address.format(free_port()))
    assert "hunter2" not in str(caught.value)


def test_the_manual(postgres_dsn, elasticsearch_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page("docs/chunk-stores.md", dsn=postgres_dsn, url=elasticsearch_url)
