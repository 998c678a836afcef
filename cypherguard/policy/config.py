"""The config file: `cypherguard.toml`, or `[tool.cypherguard]` in `pyproject.toml`. docs/config.md has each key."""

from __future__ import annotations

import os
import pkgutil
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields
from functools import cache
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from cypherguard.errors import UsageError
from cypherguard.policy.scope import Scope
from cypherguard.policy.settings import ALLOWABLE, Settings
from cypherguard.policy.writes import Writes

_APPLICATION = {"read_only": False, "allow": ALLOWABLE, "any_procedure": True, "require_limit": False}
# Both presets set the same fields, so that either can be laid over the other.
PRESETS: dict[str, dict[str, Any]] = {
    "agent": {name: getattr(Settings(), name) for name in _APPLICATION},
    "application": _APPLICATION,
}
_NAME_LISTS = ("calls", "keywords", "foreign_functions")


class ConfigError(UsageError):
    """A config that cannot be used. The message names the file and the key."""


class Section(NamedTuple):
    """The top level of a config or one override, or several laid over each other. None is not set."""

    policy_fields: Mapping[str, Any] = {}
    schema: Path | Literal[False] | None = None
    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    calls: frozenset[str] = frozenset()
    keywords: frozenset[str] = frozenset()
    foreign_functions: frozenset[str] = frozenset()
    baseline: Path | Literal[False] | None = None
    rules: tuple[Any, ...] = ()

    def overlaid(self, later: Section) -> Section:
        """Later values win, and lists of names add up. A later `select` starts the ignores afresh."""
        return Section(
            {**self.policy_fields, **later.policy_fields},
            self.schema if later.schema is None else later.schema,
            self.select if later.select is None else later.select,
            self.ignore | later.ignore if later.select is None else later.ignore,
            self.calls | later.calls,
            self.keywords | later.keywords,
            self.foreign_functions | later.foreign_functions,
            self.baseline if later.baseline is None else later.baseline,
            self.rules + later.rules,
        )


class ProxyUser(NamedTuple):
    """What `cypherguard proxy` applies to one database user. `section` is laid over the top level."""

    section: Section = Section()
    mode: Literal["enforce", "observe"] = "enforce"
    known_queries: Path | None = None
    tenant: str | int | None = None


EVERYONE_ELSE = "*"


class Config:
    """A checked config file. Its paths and patterns start from the folder that holds it."""

    def __init__(self, path: Path, table: object) -> None:
        self.path = path
        self.root = Path(os.path.abspath(path.parent))
        self._prefix = "tool.cypherguard." if path.name == "pyproject.toml" else ""
        data = self._checked(table)
        self.top = self._section("", data)
        self._exclude = self._matcher("exclude", data.get("exclude", ()))
        self.overrides = [
            (self._matcher(f"overrides[{i}].paths", override["paths"]), self._section(f"overrides[{i}].", override))
            for i, override in enumerate(data.get("overrides", ()))
        ]
        proxy = data.get("proxy", {})
        users = proxy.get("users", {EVERYONE_ELSE: {}})
        self.proxy_users = {name: self._proxy_user(name, proxy | user) for name, user in users.items()}

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Config:
        config = cls._read(Path(path))
        if config is None:
            raise ConfigError(f"{path}: there is no [tool.cypherguard] table")
        return config

    @classmethod
    def inside(cls, folder: Path) -> Config | None:
        """The config of this very folder."""
        for path in (folder / "cypherguard.toml", folder / "pyproject.toml"):
            if path.is_file() and (config := cls._read(path)):
                return config
        return None

    @classmethod
    def _read(cls, path: Path) -> Config | None:
        content = path.read_bytes()
        shared = path.name == "pyproject.toml"
        if shared and b"cypherguard" not in content.replace(b"\0", b""):
            return None  # other tools' settings are not ours to judge; UTF-16 that holds ours is refused below
        if sys.version_info >= (3, 11):
            import tomllib
        else:
            import tomli as tomllib
        try:
            data = tomllib.loads(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise ConfigError(f"{path}: not UTF-8 text; save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            # Show the line, since the fault is often a character that cannot be seen.
            place = re.search(r"at line (\d+)", str(error))
            line = content.split(b"\n")[int(place[1]) - 1].decode("utf-8-sig") if place else ""
            raise ConfigError(f"{path}: not TOML: {error}{f': {line[:80]!r}' if line else ''}") from None
        tools = data.get("tool")
        if isinstance(tools, dict) and "cypherguard" in tools and (shared or len(data) == 1):
            return cls(path, tools["cypherguard"])
        return None if shared else cls(path, data)

    def section_for(self, file: str | PathLike[str] | None) -> Section:
        """The top level, with each override that matches `file` laid over it in order."""
        section = self.top
        for matches, override in self.overrides if file is not None else ():
            if matches(self._relative(file or "")):
                section = section.overlaid(override)
        return section

    def excludes(self, file: str | PathLike[str]) -> bool:
        return self._exclude(self._relative(file))

    def _relative(self, file: str | PathLike[str]) -> str:
        """`file` from the config's folder, or nothing, which no pattern matches, if it lies elsewhere."""
        for path, root in ((os.path.abspath(file), self.root), (os.path.realpath(file), self.root.resolve())):
            if Path(path).is_relative_to(root):
                return Path(path).relative_to(root).as_posix()
        return ""

    def _error(self, key: str, problem: object) -> ConfigError:
        return ConfigError(f"{self.path}: {(self._prefix + key).rstrip('.')}: {problem}")

    def _checked(self, table: object) -> dict[str, Any]:
        from pydantic import ValidationError

        try:
            data: dict[str, Any] = _models()[""].model_validate(table).model_dump(exclude_unset=True)
        except ValidationError as errors:
            # A misspelt key also leaves the right one missing: report the cause.
            error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
            raise self._error(*_explained(error)) from None
        return data

    def _section(self, key: str, data: dict[str, Any]) -> Section:
        # First, since a rule registers the codes that the policy's severities may name.
        rules = tuple(self._rule(f"{key}rules", path) for path in data.get("rules", ()))
        policy_fields = {**PRESETS.get(data.get("preset", ""), {}), **data.get("policy", {})}
        try:
            for name, table in (("scope", Scope), ("writes", Writes)):
                if name in policy_fields:
                    policy_fields[name] = table(**policy_fields[name])
            Settings(**policy_fields)
        except (ValueError, TypeError) as error:
            raise self._error(f"{key}policy", error) from None
        if (schema := data.get("schema_file")) == "":
            raise self._error(f"{key}schema", "expected the path of a schema file, or false")
        if (baseline := data.get("baseline")) == "":
            raise self._error("baseline", "expected the path of a baseline file")
        for name in _NAME_LISTS:
            for word in data.get(name, ()):
                if not re.fullmatch(r"[\w$]+(?:\.[\w$]+)*", word):
                    raise self._error(key + name, f"expected a name without brackets or spaces, not {word!r}")
        return Section(
            policy_fields,
            self.path.parent / schema if schema else schema,
            frozenset(data["select"]) if "select" in data else None,
            frozenset(data.get("ignore", ())),
            frozenset(data.get("calls", ())),
            frozenset(data.get("keywords", ())),
            frozenset(data.get("foreign_functions", ())),
            self.path.parent / baseline if baseline else None,
            rules,
        )

    def _rule(self, key: str, path: str) -> object:
        """An instance of the class at `module:Name`. The module may also lie beside the config."""
        sys.path.append(str(self.root))
        try:
            rule = pkgutil.resolve_name(path)()
        except Exception as error:  # the module is the user's, and may raise anything
            raise self._error(key, f"{path!r} cannot be loaded as module:Class: {error!r}") from None
        finally:
            sys.path.remove(str(self.root))
        if not isinstance(getattr(rule, "name", None), str) or not hasattr(rule, "cacheable"):
            raise self._error(key, f"{path!r} is no subclass of cypherguard.Rule that has a name")
        return rule

    def _proxy_user(self, name: str, data: dict[str, Any]) -> ProxyUser:
        section, known = self._section(f"proxy.users.{name}.", data), data.get("known_queries")
        return ProxyUser(section, data.get("mode", "enforce"), self.root / known if known else None, data.get("tenant"))

    def _matcher(self, key: str, patterns: Sequence[str]) -> Callable[[str], bool]:
        if not patterns:
            return lambda _: False
        from pathspec import GitIgnoreSpec

        try:
            spec = GitIgnoreSpec.from_lines([pattern[1:] if pattern[:2] == "./" else pattern for pattern in patterns])
        except ValueError as error:
            raise self._error(key, error) from None
        return lambda relative: bool(relative) and spec.match_file(relative)


class ConfigFinder:
    """Finds the config for a file: the nearest at or above it, or else the working directory's. Reads each once."""

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self._given = None if path is None else Config.load(path)
        self._by_folder: dict[str, Config | None] = {}

    def find(self, file: str | PathLike[str] | None = None) -> Config | None:
        if self._given:
            return self._given
        beside = None if file is None else self._above(os.path.dirname(os.path.abspath(file)))
        return beside or self._above(os.getcwd())

    def _above(self, start: str) -> Config | None:
        if start not in self._by_folder:
            config, parent = Config.inside(Path(start)), os.path.dirname(start)
            self._by_folder[start] = config or (self._above(parent) if parent != start else None)
        return self._by_folder[start]


def load_fields(path: str | PathLike[str] | None = None, file: str | PathLike[str] | None = None) -> Mapping[str, Any]:
    """Those of the policy that `cypherguard check` applies to `file`, or the top-level one."""
    config = ConfigFinder(path).find(file)
    if config is None:
        # Falling back on the defaults would drop whatever the missing file hides or tightens.
        raise ConfigError(f"no cypherguard.toml, or pyproject.toml with [tool.cypherguard], at or above {Path.cwd()}")
    return config.section_for(file).policy_fields


def did_you_mean(word: str, choices: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), choices, 1)
    return f" Did you mean {close[0]}?" if close else ""


@cache
def _models() -> dict[str, Any]:
    """The pydantic model of each table, by its key. They are made on demand: a run with no config skips pydantic."""
    from pydantic import AliasChoices, ConfigDict, Field, create_model

    def model(title: str, **keys: Any) -> Any:
        definitions: dict[str, Any] = {}
        for name, kind in keys.items():
            key = "schema" if name == "schema_file" else name  # BaseModel has a method of that name
            alias = AliasChoices(key, key.replace("_", "-"))
            definitions[name] = kind, Field(... if name in ("paths", "property") else None, validation_alias=alias)
        return create_model(title, __config__=ConfigDict(extra="forbid", strict=True, defer_build=True), **definitions)

    hints = get_type_hints(Settings)
    scope = model("scope", property=str, shared_labels=list[str])
    writes = model("writes", create=list[str], update=Any, delete=list[str], max_changes=int)
    kinds = {field.name: _toml_type(hints[field.name]) for field in fields(Settings) if field.init}
    policy = model("policy", **kinds | {"scope": scope, "writes": writes})
    shared = {
        "schema_file": str | Literal[False],
        "preset": Literal["agent", "application"],
        "policy": policy,
        "select": list[str],
        "ignore": list[str],
        "rules": list[str],
        **dict.fromkeys(_NAME_LISTS, list[str]),
    }
    override = model("override", paths=list[str], **shared)
    overrides = list[override]  # type: ignore[valid-type]
    serving = {"mode": Literal["enforce", "observe"], "known_queries": str | Literal[False]}
    user = model("user", tenant=Any, **serving, **{key: shared[key] for key in ("schema_file", "preset", "policy")})
    proxy = model("proxy", users=dict[str, user], **serving)  # type: ignore[valid-type]
    top = model(
        "config", format_version=Literal[1], exclude=list[str], baseline=str, overrides=overrides, proxy=proxy, **shared
    )
    return {
        "": top,
        "overrides": override,
        "policy": policy,
        "scope": scope,
        "writes": writes,
        "proxy": proxy,
        "users": user,
    }


def _toml_type(hint: Any) -> Any:
    """How TOML holds a field of `Policy`. What TOML has no word for is left to `Policy` to check."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        kinds = [kind for kind in arguments if kind is not type(None)]
        return _toml_type(kinds[0]) if len(kinds) == 1 else Any
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return dict[str, _toml_type(arguments[1])]  # type: ignore[misc]
    if isinstance(origin, type) and issubclass(origin, Collection):
        return list[_toml_type(arguments[0])]  # type: ignore[misc]
    return hint if hint in (str, int, float, bool) else Any


def _explained(error: Mapping[str, Any]) -> tuple[str, str]:
    """The key of a pydantic error, and the problem in TOML's words."""
    place, kind = list(error["loc"]), error["type"]
    problem = f"{error['msg'].replace('Input should be', 'expected')}, not {error['input']!r}"
    if kind == "extra_forbidden":
        table = next((step for step in reversed(place[:-1]) if isinstance(step, str)), "")
        table = "users" if place[:2] == ["proxy", "users"] and len(place) == 4 else table
        problem = _unknown_key(place[-1].replace("-", "_"), table)
    elif place[-2:-1] == ["schema"]:
        place, problem = place[:-1], f"expected the path of a schema file, or false, not {error['input']!r}"
    elif place[-2:-1] == ["known_queries"]:
        place, problem = place[:-1], f"expected the path of a script, or false, not {error['input']!r}"
    elif kind == "missing":
        problem = "this key is required"
    elif kind in ("model_type", "dict_type"):
        problem = f"expected a table, not {error['input']!r}"
    elif kind == "list_type" and place == ["overrides"]:
        problem = "expected a list of tables: write [[overrides]], with two pairs of brackets"
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip("."), problem


def _unknown_key(key: str, table: str) -> str:
    keys = {
        name: ["schema" if field == "schema_file" else field for field in model.model_fields]
        for name, model in _models().items()
    }
    if key in keys[table]:
        return "this key is also given with its other spelling"
    if key in keys["policy"]:
        return "this key belongs in the policy table"
    if key in keys[""]:
        return "this key belongs further up, before the header of this table"
    return "unknown key." + (did_you_mean(key, keys[table]) or f" The keys here are {', '.join(keys[table])}.")
