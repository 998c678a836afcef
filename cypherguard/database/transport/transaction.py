"""A transaction of the sync or async driver that commits only if its `CommitDecision` says so."""

from __future__ import annotations

from typing import Any

from cypherguard.database.errors import DatabaseError
from cypherguard.database.pipeline.commit import CommitDecision
from cypherguard.database.steps import Reply, Request
from cypherguard.database.transport.calls import Calls, within
from cypherguard.database.transport.reading import read


class Transaction:
    def __init__(self, inner: Any, metadata: object = None) -> None:
        self.inner, self.metadata, self.decision = inner, metadata, CommitDecision()

    def run(self, request: Request) -> Calls[Reply]:
        try:
            reply = yield from read((yield self.inner.run(request.text, dict(request.parameters))), request)
        except DatabaseError as error:
            self.decision.note(request, error)
            raise
        self.decision.note(request, reply)
        return reply

    def commit(self) -> Calls[None]:
        try:
            commits = self.decision.commits()
        except DatabaseError:
            yield self.inner.close()
            raise
        yield self.inner.commit() if commits else self.inner.rollback()

    def run_and_commit(self, request: Request) -> Calls[Reply]:
        def body() -> Calls[Reply]:
            reply = yield from self.run(request)
            yield from self.commit()
            return reply

        return within(self.inner, body())
