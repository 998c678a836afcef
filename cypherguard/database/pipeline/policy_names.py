"""Warn the operator of names in the policy that the schema lacks. A query's author must not see them."""

from __future__ import annotations

import logging

from cypherguard.database.cache import ExpiringCache
from cypherguard.gate import misspelt_names
from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema

_log = logging.getLogger("cypherguard")


class NameWarnings:
    """Gives each warning once for a database and all its views."""

    def __init__(self) -> None:
        self._compared: ExpiringCache[bool] = ExpiringCache(float("inf"), size=16)
        self._given: set[str] = set()

    def compare(self, policy: Policy, schema: GraphSchema) -> None:
        if not policy.has_access_rules or self._compared.get((policy, schema)):
            return
        self._compared.put((policy, schema), True)
        for warning in misspelt_names(policy, schema):
            if warning not in self._given:
                self._given.add(warning)
                _log.warning("%s", warning)
