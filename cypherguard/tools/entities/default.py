"""The default toolbox: the entity tools under their usual names, and whatever an application registers."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict

from cypherguard.policy import Policy
from cypherguard.tools.core import Arguments, Statement, Tool
from cypherguard.tools.entities.tools import entity_tools
from cypherguard.tools.errors import ToolError
from cypherguard.tools.toolbox import Toolbox

_DEFAULT = entity_tools()
_REGISTERED: dict[str, Tool] = {}
GRAPH_TOOLS = _DEFAULT.specs()


class _AnyArguments(BaseModel):
    model_config = ConfigDict(extra="allow")


def tool_call_to_cypher(name: str, arguments: Arguments) -> Statement:
    """`(cypher, params)` for a call to one of `GRAPH_TOOLS` or to a registered translator, passed by the gate."""
    return with_registered(_DEFAULT)[name].to_cypher(arguments)


def register_tool_translator(
    name: str, fn: Callable[[dict[str, Any]], Statement], *, policy: Policy | None = None
) -> None:
    """Let `tool_call_to_cypher` and `ToolRetriever` translate calls to `name` with `fn`, in place of any other.

    `fn` gets the arguments as the model gave them. Its query is given a LIMIT if it needs one, and must pass the gate.
    """

    def translate(arguments: BaseModel) -> Statement:
        given = arguments.model_dump(exclude_unset=True)
        try:
            return fn(given)
        except KeyError as error:
            raise ToolError(f"{name}: {error} is missing or not known") from error

    description = inspect.getdoc(fn) or name
    _REGISTERED[name] = Tool(
        name=name, description=description, arguments=_AnyArguments, translator=translate, policy=policy or Policy()
    )


def with_registered(tools: Iterable[Tool], *, keep_specs: bool = False) -> Toolbox:
    """`tools` and the registered translators. With `keep_specs`, one that replaces a tool takes over its spec."""
    toolbox = Toolbox(tools)
    for name, tool in list(_REGISTERED.items()):
        if keep_specs and name in toolbox:
            tool = replace(tool, description=toolbox[name].description, arguments=toolbox[name].arguments)
        toolbox.add(tool, replace=True)
    return toolbox
