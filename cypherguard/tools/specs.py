"""The shapes in which each model API wants a tool described."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, get_args

from cypherguard.errors import UsageError
from cypherguard.tools.json_schema import subschemas

SpecFormat = Literal["openai", "openai-responses", "anthropic", "mcp"]
Spec = dict[str, Any]

# What Anthropic accepts among all the strict tools of one request.
_ANTHROPIC_LIMITS = Counter(tools=20, optional=24, unions=16)


def shaped(format: SpecFormat, name: str, description: str, schema: Spec, *, strict: bool, writes: bool) -> Spec:
    named = {"name": name, "description": description}
    flag = {"strict": True} if strict else {}
    if format == "openai":
        return {"type": "function", "function": {**named, "parameters": schema, **flag}}
    if format == "openai-responses":
        # This API is strict unless it is told otherwise.
        return {"type": "function", **named, "parameters": schema, "strict": strict}
    if format == "anthropic":
        return {**named, "input_schema": schema, **flag}
    if format == "mcp":
        hints = {"readOnlyHint": not writes, "destructiveHint": writes, "idempotentHint": not writes}
        return {**named, "inputSchema": schema, "annotations": {**hints, "openWorldHint": False}}
    raise UsageError(f"format must be one of {', '.join(get_args(SpecFormat))}, not {format!r}")


def converted(spec: Spec, format: SpecFormat) -> Spec:
    """An OpenAI chat spec in another format. Any other spec is the provider's own business, and stays as it is."""
    function = spec.get("function")
    if function is None or format == "openai":
        return spec
    schema = function.get("parameters", {"type": "object", "properties": {}})
    description, strict = function.get("description", ""), bool(function.get("strict"))
    return shaped(format, function["name"], description, schema, strict=strict, writes=True)


def within_strict_limits(specs: Iterable[Spec]) -> list[Spec]:
    """The specs of one request, without `strict` on each Anthropic spec that would take the request past a limit."""
    fitting: list[Spec] = []
    used: Counter[str] = Counter()
    for spec in specs:
        if spec.get("strict") and "input_schema" in spec:
            parts = list(subschemas(spec["input_schema"]))
            optional = sum(len(part.get("properties", {}).keys() - part.get("required", ())) for part in parts)
            unions = sum("anyOf" in part or isinstance(part.get("type"), list) for part in parts)
            if (total := used + Counter(tools=1, optional=optional, unions=unions)) <= _ANTHROPIC_LIMITS:
                used = total
            else:
                spec = {key: value for key, value in spec.items() if key != "strict"}
        fitting.append(spec)
    return fitting
