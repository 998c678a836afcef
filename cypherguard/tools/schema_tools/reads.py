"""The schema tools that read."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Tag

from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema, SchemaText
from cypherguard.tools.arguments import arguments_model, limit_field, optional, required, row_cap
from cypherguard.tools.builder import Query, Traversal
from cypherguard.tools.core import Statement, Tool
from cypherguard.tools.filters import Filter, filter_list
from cypherguard.tools.fragments import quoted
from cypherguard.tools.schema_tools import paging
from cypherguard.tools.schema_tools.names import Names
from cypherguard.tools.values import property_type, typed_filter, typed_map


def execute_cypher(names: Names, policy: Policy) -> Tool:
    schema = names.schema
    rules = ["The query may read and write data." if policy.permits_writes else "The query may only read."]
    if policy.require_limit:
        rules.append(f"Unless it only aggregates, it must end in a LIMIT of at most {row_cap(policy)}.")
    return Tool(
        name="execute_cypher",
        takes_cypher=True,
        description="Run one Cypher query and return its rows, which are complete up to its own LIMIT. Call it when no "
        f"simpler tool fits. {' '.join(rules)} Pass values as parameters, and give every path an upper bound. A "
        f"refused query comes back with the reason.\n\n{names.schema_text()}",
        arguments=arguments_model(
            cypher=required(str, "The query.", min_length=1),
            query_type=optional(Literal["read", "write"], "What the query is meant to do. It permits nothing."),
            parameters=optional(dict[str, Any], "The value of each $parameter in the query."),
            explanation=optional(str, "One sentence on what the query is for."),
        ),
        translator=lambda args: (args.cypher, args.parameters),
        schema=schema,
        policy=policy,
        add_limit=False,
    )


def search_nodes(names: Names, policy: Policy) -> Tool:
    schema, listed = names.schema, names.listed_properties

    def translate(args: Any) -> Statement:
        query, tests = Query().match(args.label, "n"), args.filters or []
        if isinstance(tests, dict):
            tests = [Filter(property=key, value=v) for key, v in typed_map(schema, args.label, tests).items()]
        for index, test in enumerate(tests):
            kind = property_type(schema, args.label, test.property)
            if test.operator == "contains" and kind.startswith("LIST"):
                query.where(f"$item{index} IN n.{quoted(test.property)}", **{f"item{index}": test.value})
            else:
                query.where(typed_filter(kind, test))
        if args.order_by is not None:
            key = args.order_by if args.order_by in names.properties else args.order_by.removesuffix(" DESC")
            property_type(schema, args.label, key)
            # Null sorts above everything, so it would come first in DESC. The test also lets an index do the sorting.
            query.where(f"n.{quoted(key)} IS NOT NULL").order_by(f"n.{quoted(key)}{args.order_by[len(key) :]}")
        return query.return_("n").limit(args.limit).build()

    def usual_order(given: Any) -> Any:
        if not isinstance(given, str) or given in names.properties:
            return given
        key, _, direction = given.rpartition(" ")
        return {"asc": key, "desc": f"{key} DESC"}.get(direction.lower(), given) if key else given

    tests = filter_list(listed, max_chars=names.longest_enum)
    filters: Any = Annotated[names.property_values(0), Tag("map")] | Annotated[tests, Tag("list")]
    order = Annotated[names.one_of([*listed, *(f"{key} DESC" for key in listed)]), BeforeValidator(usual_order)]  # type: ignore[valid-type]
    return Tool(
        name="search_nodes",
        description="Return nodes of one label with their properties. Call it to look nodes up, or to list or rank "
        "them by their properties. Fewer rows than `limit` means that the result is complete.",
        arguments=arguments_model(
            label=required(names.label, "The label of the nodes."),
            filters=optional(
                Annotated[filters, Discriminator(lambda given: "list" if isinstance(given, list) else "map")],
                "A map of properties to exact values, or a list of tests that must all hold. Letter case counts.",
            ),
            order_by=optional(order, "A property, with DESC for largest first. Nodes that lack it are left out."),
            limit=limit_field(policy),
        ),
        translator=translate,
        schema=schema,
        policy=policy,
    )


def find_neighbors(names: Names, policy: Policy) -> Tool:
    schema = names.schema

    def translate(args: Any) -> Statement:
        match = typed_map(schema, args.label, args.match_properties)
        return Traversal.neighbors(
            args.label,
            match_props=match,
            rel_type=args.relationship_type or _types(schema, policy),
            neighbor_labels=_labels(schema, policy),
            direction=args.direction,
            limit=args.limit,
        )

    return Tool(
        name="find_neighbors",
        description="Return a node's relationships, each with the node at its other end. Call it to learn what a "
        "known node is connected to. Fewer rows than `limit` means that the result is complete.",
        arguments=arguments_model(
            label=required(names.label, "The label of the node to start from."),
            match_properties=required(names.property_values(), "Exact values that pick out that node."),
            relationship_type=optional(names.relationship_type, "Follow only this type."),
            direction=optional(Literal["out", "in", "both"], "Seen from the node to start from.", "both"),
            limit=limit_field(policy),
        ),
        translator=translate,
        schema=schema,
        policy=policy,
    )


def find_path(names: Names, policy: Policy) -> Tool:
    schema = names.schema

    def translate(args: Any) -> Statement:
        source = typed_map(schema, args.source_label, args.source_properties)
        target = typed_map(schema, args.target_label, args.target_properties)
        return Traversal.shortest_path(
            args.source_label,
            args.target_label,
            source,
            target,
            max_depth=args.max_depth,
            rel_type=_types(schema, policy),
            via_labels=_labels(schema, policy),
        )

    return Tool(
        name="find_path",
        description="Return one shortest path between two nodes, over any relationships in any direction; there may "
        "be others. Call it to learn how two known nodes are connected. No row means that one of them was not "
        "found or that there is no path within max_depth.",
        arguments=arguments_model(
            source_label=required(names.label, "The label of the first node."),
            source_properties=required(names.property_values(), "Exact values that pick out the first node."),
            target_label=required(names.label, "The label of the second node."),
            target_properties=required(names.property_values(), "Exact values that pick out the second node."),
            max_depth=optional(int, "The most relationships in the path.", 5, ge=1, le=10),
        ),
        translator=translate,
        schema=schema,
        policy=policy,
    )


def _labels(visible: GraphSchema, policy: Policy) -> frozenset[str] | None:
    """Where some labels are hidden, a pattern must name those that it means."""
    return visible.labels if policy.hidden_labels else None


def _types(visible: GraphSchema, policy: Policy) -> frozenset[str] | None:
    return visible.relationship_types if policy.hidden_relationship_types else None


def get_graph_schema(schema: GraphSchema) -> Tool:
    return Tool(
        name="get_graph_schema",
        description="Return the complete schema: every label, relationship type, property and pattern. Call it before "
        f"writing a query if you are unsure of a name or a direction. {paging.DESCRIPTION}",
        arguments=arguments_model(
            format=optional(Literal["text", "markdown", "json"], "How to write it.", "text"), **paging.ARGUMENTS
        ),
        translator=lambda args: (SchemaText(paging.schema_page(schema, args, args.format)), {}),
    )
