"""What applies to one file: its config, with the command line laid over it."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from cypherguard.diagnostics import Diagnostic
from cypherguard.lint.manual import find_page
from cypherguard.policy import Policy
from cypherguard.policy.config import Config, ConfigError, ConfigFinder, Section
from cypherguard.rules import Rule
from cypherguard.schema import GraphSchema

# The rules that the preset `application` switches off.
PRESET_RULES = frozenset({"read-only", "procedure", "limit"})


class Settings(NamedTuple):
    """`policy_is_default` says that nobody has chosen a preset or set a field of the policy but its version."""

    schema: GraphSchema | None = None
    policy: Policy = Policy()
    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    policy_is_default: bool = True
    calls: frozenset[str] = frozenset()
    keywords: frozenset[str] = frozenset()
    foreign_functions: frozenset[str] = frozenset()  # in lower case
    baseline: Path | None = None
    rules: tuple[Rule, ...] = ()

    def wants(self, diagnostic: Diagnostic) -> bool:
        """A code outranks its rule, and `ignore` outranks `select`."""
        for word in (diagnostic.code, diagnostic.rule):
            if word in self.ignore:
                return False
            if word in (self.select or ()):
                return True
        # No rule has seen a query that does not parse, so silence would pass it for the selected ones too.
        return self.select is None or diagnostic.rule == "syntax"


class Resolver:
    """Gives each file its settings, reading every config and schema once."""

    def __init__(self, config: str | None = None, overrides: Section | None = None) -> None:
        self._finder, self._overrides = ConfigFinder(config), overrides or Section()
        self._schemas: dict[Path, GraphSchema] = {}
        self._checked: list[Config] = []

    def rules_for_any_path(self) -> list[Rule]:
        """The user's own rules in the nearest config."""
        config = self._finder.find(None)
        return _rules_in(config) if config else []

    def check_flags(self) -> None:
        """Call this once every file has its settings: `--select` and `--ignore` may name the rules of any config."""
        _check_words(self._overrides, [rule for config in self._checked for rule in _rules_in(config)])

    def excludes(self, file: str) -> bool:
        config = self._finder.find(file)
        return config is not None and config.excludes(file)

    def settings(self, file: str | None = None) -> Settings:
        config = self._finder.find(file)
        if config and config not in self._checked:
            try:
                for section in _sections(config):
                    _check_words(section, _rules_in(config))
            except ValueError as error:
                raise ConfigError(f"{config.path}: {error}") from None
            self._checked.append(config)
        section = (config.section_for(file) if config else Section()).overlaid(self._overrides)
        if section.schema and section.schema not in self._schemas:
            self._schemas[section.schema] = GraphSchema.load(section.schema)
        schema = self._schemas[section.schema] if section.schema else None
        return Settings(
            schema,
            Policy(**section.policy_fields),
            section.select,
            section.ignore,
            section.policy_fields.keys() <= {"cypher_version"},
            section.calls,
            section.keywords,
            frozenset(name.lower() for name in section.foreign_functions),
            section.baseline or None,
            section.rules,
        )


def _sections(config: Config) -> list[Section]:
    return [config.top, *(section for _, section in config.overrides)]


def _rules_in(config: Config) -> list[Rule]:
    return [rule for section in _sections(config) for rule in section.rules]


def _check_words(section: Section, rules: Collection[Rule]) -> None:
    for word in sorted(section.ignore.union(section.select or ())):
        find_page(word, rules)
