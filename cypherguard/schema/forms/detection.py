"""Decode a schema file, and tell which form it has."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from cypherguard.schema.errors import SchemaError, items_at, pattern_at, unexpected
from cypherguard.schema.forms import apoc, arrows, graphrag, importer, prompt_text, structured

_KNOWN = (
    "The known forms are: the JSON of `cypherguard schema pull`, LangChain or LlamaIndex; the schema text of their "
    "prompts; neo4j-graphrag's saved schema in JSON or YAML; a Data Importer model; an arrows.app drawing; the output "
    "of apoc.meta.schema; and a list of [start, type, end] triples."
)


def of_file(path: str | PathLike[str]) -> dict[str, Any]:
    content = Path(path).read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise _not_unicode(error) from None
    return of_data(_from_yaml(text)) if Path(path).suffix.lower() in (".yaml", ".yml") else of_text(text)


def of_text(text: str) -> dict[str, Any]:
    text = text.removeprefix("\ufeff")
    if text.lstrip().startswith(("{", "[")):
        return of_data(from_json(text))
    if prompt_text.fits(text):
        return prompt_text.sections(text)
    try:
        data = from_json(text)
    except SchemaError as error:
        raise SchemaError(f"{error}. {_KNOWN}") from None
    return of_data(data)


def of_data(data: object) -> dict[str, Any]:
    # A query's result is exported as a list of rows, and the procedure's one column is `value`.
    if isinstance(data, list) and len(data) == 1 and isinstance(data[0], Mapping) and set(data[0]) == {"value"}:
        data = data[0]
    if isinstance(data, Mapping) and set(data) == {"value"} and not apoc.fits(data):
        data = data["value"]
    if isinstance(data, str | bytes | int | float) or not data:
        error = unexpected("", "an object with node_props, rel_props or relationships, or a list of triples", data)
        raise SchemaError(f"{error}. {_KNOWN}")
    if not isinstance(data, Mapping):
        try:
            return {"patterns": [pattern_at(*item) for item in items_at("", data)]}
        except SchemaError as error:
            raise SchemaError(f"{error}. {_KNOWN}") from None
    for form in (apoc, graphrag, importer, arrows):
        if form.fits(data):
            return dict(form.sections(data))
    # A misspelt section would otherwise count as unknown, and switch its checks off.
    if problem := structured.unknown_section(data):
        raise SchemaError(f"{problem}. {_KNOWN}")
    return structured.sections(data)


def from_json(text: str | bytes) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 20].partition("\n")[0].strip()
        problem = f"{error.msg}, found {found!r}" if found else f"{error.msg}, found the end of the text"
        if found[:1] in ("}", "]") and error.doc[: error.pos].rstrip().endswith(","):
            problem = f"a comma before {found[0]}"
        raise SchemaError(f"line {error.lineno}, column {error.colno}: not JSON: {problem}") from None
    except UnicodeDecodeError as error:
        raise _not_unicode(error) from None
    except RecursionError:
        raise SchemaError("nested too deeply to be a schema") from None
    except ValueError as error:
        raise SchemaError(str(error)) from None


def _from_yaml(text: str) -> Any:
    import yaml  # few files need it, and it is slow to import

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise SchemaError(f"not YAML: {' '.join(str(error).split())}") from None


def _not_unicode(error: UnicodeDecodeError) -> SchemaError:
    return SchemaError(f"byte {error.start} is not {error.encoding.upper()}: save the file as UTF-8")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise SchemaError(f"the key {key!r} appears twice in one object: merge the two")
    return members
