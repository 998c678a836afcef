"""Observe mode: judge and log each query, then hand it to the real driver exactly as the caller gave it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import neo4j

from cypherguard.database.guarded_driver.session import Query, SessionRunner
from cypherguard.database.steps import Request
from cypherguard.database.transport.calls import Calls
from cypherguard.database.transport.transaction import Transaction


class ObservingRunner(SessionRunner):
    """The caller gets the driver's own results, which stream, so the log has no count of their rows."""

    def run(self, query: Query, parameters: Mapping[str, Any]) -> Calls[Any]:
        return self._observed(query, parameters, query, lambda: self.inner.run(query, dict(parameters)))

    def run_in(self, transaction: Transaction, query: Query, parameters: Mapping[str, Any]) -> Calls[Any]:
        return self._observed(query, parameters, transaction, lambda: transaction.inner.run(query, dict(parameters)))

    def execute_query(self, query: Query, parameters: Mapping[str, Any], writer: bool, transformer: Any) -> Calls[Any]:
        options = {f"{name}_": value for name, value in self._transport.config.items()}
        options["routing_"] = neo4j.RoutingControl.WRITE if writer else neo4j.RoutingControl.READ
        if transformer is not neo4j.Result.to_eager_result:  # the async driver has a default of its own
            options["result_transformer_"] = transformer
        driver = self._transport.driver
        return self._observed(
            query, parameters, query, lambda: driver.execute_query(query, dict(parameters), **options)
        )

    def _observed(
        self, query: Query, parameters: Mapping[str, Any], source: object, call: Callable[[], Any]
    ) -> Calls[Any]:
        value = None

        def run_callers(_: Request) -> Calls[None]:
            nonlocal value
            value = yield call()

        yield from self._through_pipeline(query, parameters, source, run_callers)
        return value

    def _errors(self, request: Request | None = None, withhold: bool = True) -> AbstractContextManager[None]:
        return nullcontext()
