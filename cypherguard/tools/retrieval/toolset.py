"""`RetrievalToolset`: what the model may give, and what the application pins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, StringConstraints

from cypherguard.database.clients.asynchronous import blocking
from cypherguard.errors import UsageError
from cypherguard.policy.scope import Tenant, checked_tenant
from cypherguard.tools.arguments import arguments_model, one_of, optional, required
from cypherguard.tools.core import Tool
from cypherguard.tools.retrieval import browsing
from cypherguard.tools.retrieval.graph import ContextGraph, scopes_of
from cypherguard.tools.retrieval.indexes import IndexNames
from cypherguard.tools.retrieval.listing import MAX_CHARS, Handles, Listing
from cypherguard.tools.retrieval.reader import Reader
from cypherguard.tools.retrieval.rows import as_listing
from cypherguard.tools.retrieval.run import Run, Work
from cypherguard.tools.retrieval.search import Embedder, Question, Reranker, Search
from cypherguard.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from cypherguard.database import AsyncNeo4jDatabase, Neo4jDatabase

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
_Handle = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=40)]
_SEARCH_ARGUMENTS = ("query", "scope", "node_labels", "edge_types", "near", "limit")
_MAX_LIMITS = {"search_context": 20, "list_nodes": 49, "get_neighborhood": 30}


class _Definition(NamedTuple):
    name: str
    description: str
    arguments: type[BaseModel]
    work: Work


class RetrievalToolset:
    """`search_context`, `list_nodes`, `get_neighborhood`, `get_details` and your own `tools`, on one graph of `db`.

    Each iteration over it is a new run, with its own handles and budget. `security_filters` are property values that
    every item must have. `embedder(text)` gives a vector, and `reranker(query, texts)` a score for each text.
    """

    def __init__(
        self,
        db: Neo4jDatabase | AsyncNeo4jDatabase,
        graph: ContextGraph,
        *,
        graph_id: Tenant | None = None,
        tenant: Tenant | None = None,
        security_filters: Mapping[str, Tenant] | None = None,
        embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        tools: Iterable[Tool] = (),
        max_calls: int = 12,
    ) -> None:
        if (graph_id is None) != (graph.graph_id is None):
            raise UsageError("give a graph_id, or ContextGraph(graph_id=None) for a database that holds one graph")
        if type(max_calls) is not int or max_calls < 1:
            raise UsageError(f"max_calls must be a positive whole number, not {max_calls!r}")
        if taken := set(graph.metadata) & set(_SEARCH_ARGUMENTS):
            raise UsageError(f"the metadata key {min(taken)!r} is also an argument of search_context")
        view: Neo4jDatabase = blocking(db if tenant is None else db.for_tenant(tenant))
        view.require_tenant()
        security = {key: checked_tenant(value) for key, value in (security_filters or {}).items()}
        self._reader, self._max_calls = Reader(view, graph, graph_id, security), max_calls
        self._search = Search(self._reader, IndexNames(view), embedder, reranker)
        self._definitions = [*map(_capped, (self._search_context(), *self._browsing()))]
        self._definitions += map(self._adopted, Toolbox(tools))
        self.start()  # a name that is taken fails now

    def start(self, *, budgeted: bool = True) -> Toolbox:
        """The tools for one run. They use the toolset's own database, whichever one a call is given."""
        run = Run(self._max_calls if budgeted else None)
        tools = (
            Tool(name=name, description=description, arguments=arguments, function=partial(run.call, name, work))
            for name, description, arguments, work in self._definitions
        )
        return Toolbox(tools, max_result_chars=MAX_CHARS)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.start())

    def _search_context(self) -> _Definition:
        graph = self._reader.graph
        keys = {f"metadata{at}": key for at, key in enumerate(graph.metadata) if key not in self._reader.pinned_keys}
        filters = {
            field: optional(one_of(graph.metadata[key]), f"Only what is in episodes with this {key}.", alias=key)
            for field, key in keys.items()
        }
        scopes = "edges for facts, nodes for things" + ", episodes for source texts" * bool(graph.episode_label)
        arguments = arguments_model(
            query=required(_Words, "What to look for, in plain words."),
            scope=optional(one_of(scopes_of(graph)), f"What to search: {scopes}.", "edges"),
            node_labels=_several(one_of(graph.node_labels), "Only such nodes, or what touches or mentions one."),
            edge_types=_several(one_of(graph.edge_types), "Only such edges, or nodes that have one."),
            **filters,
            near=_several(_Handle, "Handles whose surroundings join the candidates. It restricts nothing."),
            limit=_limit(10, "search_context"),
        )

        def work(args: Any, handles: Handles) -> Listing:
            metadata = {key: value for field, key in keys.items() if (value := getattr(args, field)) is not None}
            near = [handles[handle] for handle in args.near or ()]
            labels, types = args.node_labels or (), args.edge_types or ()
            return self._search(Question(args.query, args.scope, labels, types, metadata, near, args.limit))

        description = (
            "Search the graph and return the best matches, each with a handle such as n1 that the other tools take. "
            "The result is a ranked sample, so never count it or present it as a whole list."
        )
        return _Definition("search_context", description, arguments, work)

    def _browsing(self) -> Iterator[_Definition]:
        reader, graph = self._reader, self._reader.graph
        yield _Definition(
            "list_nodes",
            "List the nodes that have one label, each with its attributes and the start of its summary. The first "
            "line says whether the list is complete.",
            arguments_model(
                label=required(one_of(graph.node_labels), "The label."),
                order_by=optional(Literal["degree", "name"], "degree puts the best connected first.", "degree"),
                limit=_limit(49, "list_nodes"),
            ),
            lambda args, handles: browsing.list_nodes(reader, args.label, args.order_by, args.limit),
        )
        yield _Definition(
            "get_neighborhood",
            "List the edges of one node, or the nodes that an episode mentions. The first line says whether the list "
            "is complete.",
            arguments_model(
                handle=required(_Handle, "A node's or an episode's handle from an earlier result."),
                edge_types=_several(one_of(graph.edge_types), "Only edges of these types."),
                direction=optional(Literal["out", "in", "both"], "Which way the edges point from the node.", "both"),
                limit=_limit(30, "get_neighborhood"),
            ),
            lambda a, handles: browsing.neighborhood(reader, handles[a.handle], a.edge_types, a.direction, a.limit),
        )
        yield _Definition(
            "get_details",
            "Return one item in full. A node comes with its attributes, and an episode with its text.",
            arguments_model(handle=required(_Handle, "A handle from an earlier result.")),
            lambda args, handles: browsing.details(reader, handles[args.handle]),
        )

    def _adopted(self, tool: Tool) -> _Definition:
        if tool.writes:
            raise UsageError(f"{tool.name} can write, and a retrieval toolset only reads")

        def work(args: Any, handles: Handles) -> Listing | Mapping[str, Any]:
            outcome = tool.outcome(args, self._reader.db)
            failed = isinstance(outcome.value, Mapping) and set(outcome.value) == {"error"}
            return outcome.value if failed else as_listing(outcome, self._reader.graph)

        return _Definition(tool.name, tool.description, tool.arguments, work)


def _several(kind: Any, description: str) -> tuple[Any, Any]:
    return optional(Annotated[list[kind], Field(max_length=20)], description)


def _limit(default: int, tool: str) -> tuple[Any, Any]:
    """The spec states the maximum, but a higher limit is lowered: an error would cost the model a round."""
    return optional(int, "The most items to return.", default, ge=1, json_schema_extra={"maximum": _MAX_LIMITS[tool]})


def _capped(definition: _Definition) -> _Definition:
    def work(args: Any, handles: Handles) -> Listing | Mapping[str, Any]:
        if args.limit <= (most := _MAX_LIMITS[definition.name]):
            return definition.work(args, handles)
        listing = definition.work(args.model_copy(update={"limit": most}), handles)
        assert isinstance(listing, Listing)
        return listing._replace(remark=f"The limit was capped at {most}, its maximum.")

    return definition._replace(work=work) if definition.name in _MAX_LIMITS else definition
