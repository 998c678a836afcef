"""What one proxy serves, and its limits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from cypherguard.database.pipeline.decisions import Pipeline
from cypherguard.database.proxy.connection import ServerUri
from cypherguard.policy.config import EVERYONE_ELSE

MAX_BYTES_BEFORE_LOGIN = 64 * 1024


@dataclass(frozen=True)
class ProxySettings:
    """`pipelines` are by user name. A user who has none, and is not covered by `EVERYONE_ELSE`, cannot log in."""

    server: ServerUri
    pipelines: Mapping[str, Pipeline]
    max_connections: int = 1000
    max_message_bytes: int = 16 * 1024 * 1024
    login_timeout: float = 10
    shutdown_timeout: float = 30

    @property
    def tells_users_apart(self) -> bool:
        return self.pipelines.keys() != {EVERYONE_ELSE}

    def pipeline_for(self, user: str | None) -> Pipeline:
        if pipeline := self.pipelines.get(user or EVERYONE_ELSE) or self.pipelines.get(EVERYONE_ELSE):
            return pipeline
        raise PermissionError(f"The cypherguard proxy has no policy for the user {user!r}.")
