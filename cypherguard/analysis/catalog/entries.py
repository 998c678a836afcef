"""Signatures, read on first use from the data files that tests/catalog/refresh.py writes."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from types import MappingProxyType
from typing import NamedTuple

from cypherguard.analysis.catalog.risks import Risk, risk_of


class Signature(NamedTuple):
    """Types are spelt as the server spells them. Arguments past `required` may be left out; a variadic last repeats."""

    arguments: tuple[str, ...]
    required: int
    variadic: bool
    returns: str


class Function(NamedTuple):
    name: str
    aggregating: bool
    signatures: tuple[Signature, ...]
    risk: Risk


class Procedure(NamedTuple):
    """`columns` maps each column to its type, and is empty for a void procedure."""

    name: str
    arguments: tuple[str, ...]
    required: int
    columns: Mapping[str, str]
    risk: Risk


class _Part(NamedTuple):
    functions: dict[str, Function]  # by lower-case name
    procedures: dict[str, Procedure]


def function(name: str, version: int) -> Function | None:
    """A built-in function of Cypher 5 or 25, by its dotted name in any ASCII case."""
    return _part(f"cypher{version}").functions.get(name.lower()) if name.isascii() else None


def plugin_function(name: str) -> Function | None:
    """An APOC Core function, by its exact name."""
    found = _part("apoc").functions.get(name.lower()) if name.startswith("apoc.") else None
    return found if found and found.name == name else None


@lru_cache(maxsize=1024)
def resolve(name: tuple[str, ...], version: int) -> Function | None:
    """The built-in or APOC Core function that a call names."""
    dotted = ".".join(name)
    return function(dotted, version) or (plugin_function(dotted) if len(name) > 1 else None)


def procedure(name: str, version: int) -> Procedure | None:
    """A built-in or APOC Core procedure, by its exact name."""
    return _part("apoc" if name.startswith("apoc.") else f"cypher{version}").procedures.get(name)


def function_names(version: int) -> tuple[str, ...]:
    """The names that `function` knows, as the manual spells them."""
    return tuple(found.name for found in _part(f"cypher{version}").functions.values())


def suggested_functions(stated_version: int | None) -> list[str]:
    """The names that a hint may offer. Unless Cypher 25 is asked for, the server may have only Cypher 5."""
    versions = (stated_version,) if stated_version else (5, 25)
    return [name for name in function_names(versions[0]) if function(name, versions[-1])]


def procedure_names(version: int) -> tuple[str, ...]:
    """The names that `procedure` knows."""
    return (*_part(f"cypher{version}").procedures, *_part("apoc").procedures)


@cache
def _part(stem: str) -> _Part:
    with open(os.path.join(os.path.dirname(__file__), f"{stem}.json"), encoding="utf-8") as file:
        data = json.load(file)
    functions = {
        name.lower(): Function(
            name, aggregating, tuple(Signature(tuple(types), *rest) for types, *rest in signatures), risk_of(name)
        )
        for name, (aggregating, *signatures) in data["functions"].items()
    }
    procedures = {
        name: Procedure(name, tuple(types), required, MappingProxyType(columns), risk_of(name))
        for name, (types, required, columns) in data["procedures"].items()
    }
    return _Part(functions, procedures)
