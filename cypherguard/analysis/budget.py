"""The one limit on the work that checking a query may take."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema


class OverBudget(Exception):
    """The query needs more work than its length allows. It is refused."""


class Budget:
    """Counts the work that a short piece of text can cause again and again, so that the whole stays linear.

    A step is about what it costs to copy one entry of a dict. A large schema adds to the steps that are allowed.
    """

    __slots__ = ("_most", "spent")

    def __init__(self, text: str, spent: int = 0, schema: GraphSchema | None = None) -> None:
        self.spent = spent
        self._most = 1_000_000 + 20 * len(text) + (20 * len(schema.patterns or ()) if schema else 0)

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self._most:
            raise OverBudget

    def affords(self, steps: int) -> bool:
        """Spend on work that can be left out, such as a hint, but never from the last half of the budget."""
        if 2 * (self.spent + steps) > self._most:
            return False
        self.spent += steps
        return True
