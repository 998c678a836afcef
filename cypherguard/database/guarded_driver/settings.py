"""What the sync and async stand-ins decide alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import neo4j

from cypherguard.database.errors import DatabaseError
from cypherguard.database.log.writer import Attempt, recorded
from cypherguard.database.pipeline.decisions import Pipeline, Target, attempt_at
from cypherguard.database.steps import Cap, Request, Steps
from cypherguard.database.transport.failures import is_out_of_memory, translated, withheld
from cypherguard.database.transport.reading import fetch_size

_WHO_AND_WHERE = ("database", "impersonated_user", "auth")


@dataclass(frozen=True)
class SessionSettings:
    """The gate for one session. `config` is what the caller passed to `driver.session`."""

    gate: Pipeline
    trusted: frozenset[str]
    config: Mapping[str, Any] = field(default_factory=dict)

    def for_session(self, config: Mapping[str, Any]) -> SessionSettings:
        return replace(self, config=config)

    @property
    def session_config(self) -> dict[str, Any]:
        policy = self.gate.policy
        config = {**self.config, "fetch_size": fetch_size(Cap(policy.max_rows, policy.max_bytes))}
        return config if self.gate.may_write else config | {"default_access_mode": neo4j.READ_ACCESS}

    @property
    def planning_config(self) -> dict[str, Any]:
        """Planning has a session of its own, since an error would end the caller's transaction."""
        return {key: self.config[key] for key in _WHO_AND_WHERE if key in self.config}

    def timeout(self, asked: float | None) -> float:
        """The caller may shorten the policy's timeout. To the driver, 0 means none at all."""
        return min(asked or self.gate.policy.timeout, self.gate.policy.timeout)

    def bounded(self, work: Callable[..., Any], like: object) -> Callable[..., Any]:
        """`work` as a transaction function with the metadata of `like`, and with a timeout."""
        settings = getattr(like, "metadata", None), self.timeout(getattr(like, "timeout", None))
        return neo4j.unit_of_work(*settings)(work)

    @contextmanager
    def passage(self, query: str | neo4j.Query, parameters: Mapping[str, Any]) -> Iterator[Attempt]:
        """Log one query, and let the caller see the driver's own errors, which is what libraries catch."""
        text = query.text if isinstance(query, neo4j.Query) else query
        with recorded(self.gate.log, attempt_at(self._target, text, parameters)) as attempt:
            try:
                yield attempt
            except neo4j.exceptions.Neo4jError as error:
                if self.gate.policy._restricts and not attempt.trusted and (plain := withheld(error)):
                    raise plain from None
                raise
            except DatabaseError as error:
                cause = error.__cause__
                if isinstance(cause, neo4j.exceptions.GqlError) and not is_out_of_memory(cause):
                    raise cause from cause.__cause__
                raise

    def admit(self, attempt: Attempt) -> Steps[Request]:
        if attempt.query not in self.trusted:
            return (yield from self.gate.admit(self._target, attempt))
        attempt.trusted = True
        access: Any = "batched" if self.gate.may_write else "read"
        policy = self.gate.policy
        return Request(attempt.query, attempt.parameters, policy.timeout, access, hidden=policy.hidden_properties)

    @contextmanager
    def not_repeated_for_memory(self) -> Iterator[None]:
        try:
            yield
        except neo4j.exceptions.TransientError as error:
            if is_out_of_memory(error):
                raise translated(error, timeout=self.gate.policy.timeout) from error
            raise

    @property
    def _target(self) -> Target:
        auth = self.config.get("auth")
        login = None if auth is None else hash(repr(vars(auth) if isinstance(auth, neo4j.Auth) else auth))
        return Target(self.config.get("database"), (login, self.config.get("impersonated_user")))


def execute_query_arguments(
    routing: object, parameters: Mapping[str, Any] | None, keywords: Mapping[str, Any]
) -> tuple[bool, dict[str, Any]]:
    """Whether the caller asked for a writer, and all the parameters, as `Driver.execute_query` reads them."""
    if misspelt := [name for name in keywords if name.endswith("_") and not name.endswith("__")]:
        raise ValueError(f"keyword parameters must not end with a single '_': {misspelt}")
    return neo4j.RoutingControl(routing) == neo4j.RoutingControl.WRITE, {**(parameters or {}), **keywords}


def inert_pool() -> SimpleNamespace:
    """Some libraries write their user agent into a driver's pool. This takes it, and leads to no connection."""
    return SimpleNamespace(pool_config=SimpleNamespace())
