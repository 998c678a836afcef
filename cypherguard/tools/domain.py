"""`@tool`: make a tool from a typed function or from a parameterised query."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Sized
from typing import Any, overload

from pydantic import BaseModel, Field

from cypherguard.errors import UsageError
from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema
from cypherguard.schema.models import storable
from cypherguard.syntax import nodes
from cypherguard.tools.arguments import arguments_model
from cypherguard.tools.core import Rows, Statement, Tool, judged
from cypherguard.tools.fitting import as_json

Function = Callable[..., Any]


@overload
def tool(function: Function, /) -> Tool: ...


@overload
def tool(
    *,
    cypher: str | None = None,
    schema: GraphSchema | None = None,
    policy: Policy | None = None,
    name: str | None = None,
    writes: bool = False,
) -> Callable[[Function], Tool]: ...


def tool(
    function: Function | None = None,
    /,
    *,
    cypher: str | None = None,
    schema: GraphSchema | None = None,
    policy: Policy | None = None,
    name: str | None = None,
    writes: bool = False,
) -> Tool | Callable[[Function], Tool]:
    """Turn a function into a `Tool`: its docstring is the description and its typed parameters are the arguments.

    A parameter named `db` is given the database. With `cypher`, the arguments are that query's parameters, and the
    query is checked now; the body runs only if it has a parameter named `rows`, to reshape them.
    An empty result becomes `{"error": ...}`, because a model reads an empty list as a fact.
    """

    def define(function: Function) -> Tool:
        called = name or function.__name__
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{called} is async, and tools are called synchronously")
        if not (description := inspect.getdoc(function)):
            raise UsageError(f"{called} needs a docstring: it is all that tells a model when to call the tool")
        supplied = "db" if cypher is None else "rows"
        wants = supplied in inspect.signature(function).parameters
        model = _arguments(function, supplied)

        def call(arguments: BaseModel, given: Any) -> Any:
            return _or_error(called, arguments, function(**_values(arguments), **({supplied: given} if wants else {})))

        common: dict[str, Any] = {"name": called, "description": description, "arguments": model, "writes": writes}
        if cypher is None:
            if schema or policy:
                raise UsageError(f"{called}: schema and policy judge a query, and need cypher=")
            return Tool(**common, function=call)
        rules = policy or Policy(read_only=not writes)
        text, returns_rows = _checked_recipe(called, cypher, model, schema, rules)

        def translate(arguments: BaseModel) -> Statement:
            return text, {key: storable(value) for key, value in arguments.model_dump(by_alias=True).items()}

        def present(arguments: BaseModel, rows: Rows) -> Any:
            if not rows and not returns_rows:
                return "Done."
            return call(arguments, rows) if wants and rows else _or_error(called, arguments, rows)

        return Tool(**common, translator=translate, present=present, schema=schema, policy=rules)

    return define if function is None else define(function)


def _arguments(function: Function, supplied: str) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name == supplied:
            continue
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{function.__name__}: {parameter} cannot be passed by name")
        if parameter.annotation is parameter.empty:
            raise TypeError(f"{function.__name__}: the parameter {name} needs a type")
        # Resolved one by one, since the type of `db` is often imported for type checkers only.
        holder = type("Hint", (), {"__annotations__": {name: parameter.annotation}})
        hint = typing.get_type_hints(holder, inspect.unwrap(function).__globals__, {}, include_extras=True)[name]
        # Under an alias, a parameter may share its name with something of pydantic's, such as `json` or `schema`.
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"argument_{name}"] = typing.Annotated[hint, Field(alias=name)], default
    return arguments_model(**fields)


def _values(arguments: BaseModel) -> dict[str, Any]:
    return {key.removeprefix("argument_"): value for key, value in arguments}


def _checked_recipe(
    name: str, cypher: str, model: type[BaseModel], schema: GraphSchema | None, policy: Policy
) -> tuple[str, bool]:
    """The text to run, and whether it has columns: a write without any has not failed by returning nothing."""
    names = {key.removeprefix("argument_") for key in model.model_fields}
    report = judged(cypher, schema, policy, None, add_limit=True)
    # A LIMIT that is a parameter can be judged only when a call gives its value.
    if any(error.code != "unknown-limit" for error in report.errors):
        report.raise_for_errors()
    if missing := report.parameters - names:
        raise UsageError(f"{name}: the query uses ${min(missing)}, which the function does not take")
    if unused := names - report.parameters:
        raise UsageError(f"{name}: the function takes {min(unused)}, which the query does not use")
    query = report.tree and report.tree.query
    silent = isinstance(query, nodes.SingleQuery) and not isinstance(query.clauses[-1], nodes.Return)
    return report.query, not (silent and report.effects - {"read"})


def _or_error(name: str, arguments: BaseModel, result: Any) -> Any:
    if result is None or (isinstance(result, Sized) and len(result) == 0):
        return {"error": f"{name} found nothing that matches {as_json(_values(arguments))}. Try other arguments."}
    return result
