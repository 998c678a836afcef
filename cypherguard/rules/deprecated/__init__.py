from __future__ import annotations

from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Rule
from cypherguard.rules.deprecated import calls, forms, ordering, spellings, subqueries


class DeprecatedRule(Rule):
    """Warns of what the server still runs but marks as deprecated. These warnings are never sent to a model.

    With `Policy.cypher_version`, `check --target` or a `CYPHER` prefix, they are those of that version. Otherwise they
    are those of Cypher 5, which every supported server has. What Cypher 25 removed is an error when that is the target.

    A safe fix keeps the result on Neo4j 5.26 and later. One that would rename a column is unsafe.
    """

    name = "deprecated"
    codes = CODES[name]

    visit_FunctionCall = staticmethod(calls.function)
    visit_ProcedureCall = staticmethod(calls.procedure)
    visit_Subquery = staticmethod(subqueries.without_scope_clause)
    visit_Projection = staticmethod(ordering.repeated_items)
    visit_Assignment = staticmethod(forms.entity_as_map)
    visit_Create = visit_Merge = staticmethod(forms.use_of_new_element)
    visit_Pattern = staticmethod(forms.fixed_shortest_path)
    visit_SchemaCommand = staticmethod(forms.text_index_provider)
    visit_Option = staticmethod(forms.query_option)
    visit_Statement = staticmethod(spellings.characters_in_names)
    visit_Use = visit_AdminCommand = visit_Show = staticmethod(spellings.graph_name)
    visit_NodePattern = visit_RelationshipPattern = staticmethod(spellings.element)
    visit_Case = staticmethod(spellings.keyword_after_when)
    visit_Arithmetic = staticmethod(spellings.label_test_after_plus)
