"""Cache the schema of each database, once for all the users who see the same data."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Hashable
from functools import partial

from cypherguard.database.cache import ExpiringCache
from cypherguard.database.errors import DatabaseError, QueryFailed
from cypherguard.database.inspection.schema import pull_schema
from cypherguard.database.sharing import SingleFlight
from cypherguard.database.steps import Request, Steps, Target
from cypherguard.schema import GraphSchema

_log = logging.getLogger("cypherguard")

_CURRENT_USER = "SHOW CURRENT USER YIELD roles, home"
_RETRY_SECONDS = 30
_MOST_SCHEMAS = 64
_SCANS = 3  # for one schema
_RECHECK_SECONDS, _RECHECK_SCANS = 5, 10


class _Entry:
    schema: GraphSchema | None = None
    due = -math.inf
    rechecked = -math.inf
    scan_seconds = 0.0

    @property
    def fresh(self) -> GraphSchema | None:
        return self.schema if time.monotonic() < self.due else None


class LiveSchemas:
    """A schema is read again when it is older than `lifetime` seconds. Each scan may take `timeout` seconds.

    Until it is twice that old, it is still used while the new one is read in the background.
    """

    def __init__(self, lifetime: float, timeout: float) -> None:
        self._lifetime, self._timeout = lifetime, timeout
        self._entries: ExpiringCache[_Entry] = ExpiringCache(math.inf, _MOST_SCHEMAS)
        self._keys: ExpiringCache[Hashable] = ExpiringCache(lifetime)
        self._flights = SingleFlight()

    def last(self, target: Target) -> GraphSchema | None:
        return self._known(target).schema

    def expire(self, target: Target) -> None:
        self._known(target).due = -math.inf

    def may_recheck(self, target: Target) -> bool:
        """Whether a name that the schema lacks may cause a scan now. Such scans take a tenth of the time at most."""
        entry, now = self._known(target), time.monotonic()
        if now < entry.rechecked + max(_RECHECK_SECONDS, _RECHECK_SCANS * entry.scan_seconds):
            return False
        entry.rechecked = now
        return True

    def current(self, target: Target, refresh: bool = False) -> Steps[GraphSchema]:
        if not refresh and (schema := self._known(target).fresh) is not None:
            return schema
        # Asked before each scan, so that a user whose roles have changed does not fill the entry of the old ones.
        key = yield from self._key(target)
        entry = self._entries.get(key) or self._entries.put(key, _Entry())
        if not refresh and (schema := entry.fresh) is not None:
            return schema
        scan, patience = partial(self._scan, entry), _SCANS * self._timeout
        if refresh:
            return (yield from scan())
        if entry.schema is None or time.monotonic() >= entry.due + self._lifetime:
            return (yield from self._flights.run(key, lambda: entry.fresh, scan, patience))
        yield from self._flights.start(key, scan, patience)
        return entry.schema

    def _scan(self, entry: _Entry) -> Steps[GraphSchema]:
        started = time.monotonic()
        try:
            entry.schema = yield from pull_schema(self._timeout)
        except DatabaseError as error:
            entry.due = time.monotonic() + min(self._lifetime, _RETRY_SECONDS)
            if entry.schema is None:
                raise
            _log.warning("Keeping the last schema, because it could not be refreshed: %s", error)
        else:
            entry.due = time.monotonic() + self._lifetime
        entry.scan_seconds = time.monotonic() - started
        return entry.schema

    def _known(self, target: Target) -> _Entry:
        return self._entries.get(self._keys.get(target) or target) or _Entry()

    def _key(self, target: Target) -> Steps[Hashable]:
        """Roles decide what a user sees. Asking for them also proves the credentials before a schema is shared."""
        if target.login is None:
            return target
        try:
            users = (yield Request(_CURRENT_USER, {}, self._timeout)).rows
        except QueryFailed:
            return self._keys.put(target, target)
        user = users[0] if users else {"roles": None, "home": None}  # no row: authentication is off
        roles = frozenset(user["roles"] or ())  # null in Community, where all users see everything
        return self._keys.put(target, (target.database, user["home"], target.impersonated_user, roles))
