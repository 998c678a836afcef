"""Check a model's arguments, and say what is wrong in words that it can act on."""

from __future__ import annotations

import json
import math
import reprlib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from cypherguard.errors import UsageError
from cypherguard.policy import Policy
from cypherguard.tools.errors import ToolError
from cypherguard.tools.json_schema import Schema, restored

MAX_SIZE = 1_000_000
MAX_ENUM_CHARS = 2000
_MAX_DEPTH = 20
_MAX_PROBLEMS = 5

Model = TypeVar("Model", bound=BaseModel)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise UsageError("must not hold a NUL character")
    return text


Text = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_without_nul)]


def arguments_model(**fields: Any) -> type[BaseModel]:
    """A model that refuses arguments it does not know. Each field is a pair from `required` or `optional`."""
    return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)


def required(annotation: Any, description: str, **constraints: Any) -> tuple[Any, Any]:
    return annotation, Field(description=description, **constraints)


def optional(annotation: Any, description: str, default: Any = None, **constraints: Any) -> tuple[Any, Any]:
    return annotation | None if default is None else annotation, Field(default, description=description, **constraints)


def row_cap(policy: Policy) -> int:
    """The most rows that a query may ask for and that a database will hand back."""
    return min(policy.max_limit, policy.max_rows)


def limit_field(policy: Policy, default: int = 25) -> tuple[Any, Any]:
    return optional(int, "The most rows to return.", min(default, row_cap(policy)), ge=1, le=row_cap(policy))


def one_of(names: Collection[str] | None, *, any_case: bool = False, max_chars: int = MAX_ENUM_CHARS) -> Any:
    """The type of a name: any text if none are known, an enum if they fit in `max_chars`, and else a checked text."""
    if not names:
        return Text
    known = frozenset(names)
    kind: Any = Annotated[Text, AfterValidator(lambda name: known_name(name, known))]
    if len(json.dumps(list(known))) <= max_chars:
        kind = Literal[tuple(sorted(known))]
    if not any_case:
        return kind
    spellings = {name.lower(): name for name in names}
    return Annotated[kind, BeforeValidator(lambda v: spellings.get(v.lower(), v) if isinstance(v, str) else v)]


def known_name(name: str, known: Collection[str]) -> str:
    if name in known:
        return name
    near = " or ".join(map(repr, get_close_matches(name[:100], known)))
    raise ToolError(f"{name[:100]!r} is not a known name." + f" Did you mean {near}?" * bool(near))


def parsed(model: type[Model], schema: Schema, arguments: Any) -> Model:
    """A call's arguments, which may be JSON text or in the form of strict mode, as an instance of `model`."""
    _check_sendable(arguments)
    arguments = restored(schema, {} if arguments is None else arguments)
    _check_sendable(arguments)
    if not isinstance(arguments, Mapping):
        raise ToolError(f"the arguments must be a JSON object, not {reprlib.repr(arguments)}")
    return validated(model, arguments)


def validated(model: type[Model], value: Any, path: str = "") -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise ToolError(explained(error, path, [f.alias or name for name, f in model.model_fields.items()])) from None


def explained(error: ValidationError, path: str, known: Collection[str] = ()) -> str:
    problems = []
    for found in error.errors(include_url=False)[:_MAX_PROBLEMS]:
        where = path + "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in found["loc"])
        if found["type"] == "missing":
            problem = "required"
        elif found["type"] == "extra_forbidden":
            problem = "not known" + (f"; the names are {', '.join(known)}" if known and len(found["loc"]) == 1 else "")
        else:
            problem = f"{found['msg'].removeprefix('Value error, ')} (given {reprlib.repr(found['input'])})"
        problems.append(f"{where.lstrip('.') or 'the arguments'}: {problem}")
    return "\n".join(problems)


def _check_sendable(arguments: Any) -> None:
    """Refuse what JSON can say but no database can be sent, and anything too large."""
    size, pending = 0, [(arguments, 0)]
    while pending:
        value, depth = pending.pop()
        size += 1 + (len(value) if isinstance(value, str) else 0)
        if size > MAX_SIZE or depth > _MAX_DEPTH:
            raise ToolError(f"the arguments are too large: at most {MAX_SIZE:,} characters and {_MAX_DEPTH} levels")
        if isinstance(value, Mapping):
            pending += ((part, depth + 1) for item in value.items() for part in item)
        elif isinstance(value, list | tuple):
            pending += ((item, depth + 1) for item in value)
        elif isinstance(value, str) and value.encode(errors="replace").decode() != value:
            raise ToolError(f"{value[:40]!a} is not valid Unicode")
        elif isinstance(value, float) and not math.isfinite(value):
            raise ToolError(f"{value} is not a number that can be used")
        elif isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise ToolError("an integer must fit in 64 bits")
