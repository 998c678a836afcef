"""The rules, one a file. A rule's docstring is its manual page."""

from cypherguard.rules.access import AccessRule
from cypherguard.rules.base import Context, Rule
from cypherguard.rules.deprecated import DeprecatedRule
from cypherguard.rules.limit import LimitRule
from cypherguard.rules.logic import LogicRule
from cypherguard.rules.procedure import ProcedureRule
from cypherguard.rules.read_only import ReadOnlyRule
from cypherguard.rules.schema import SchemaRule
from cypherguard.rules.semantic import SemanticRule
from cypherguard.rules.syntax import SyntaxRule
from cypherguard.rules.writes import WritesRule

RULES: tuple[type[Rule], ...] = (
    SyntaxRule,
    SemanticRule,
    ReadOnlyRule,
    WritesRule,
    ProcedureRule,
    SchemaRule,
    LogicRule,
    DeprecatedRule,
    LimitRule,
    AccessRule,
)

__all__ = ["RULES", "Context", "Rule"]
