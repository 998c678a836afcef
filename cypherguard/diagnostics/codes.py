"""Every code of a finding: its rule, its meaning, its default severity, and whether a policy may lower it."""

# By rule, the meaning of each code.
CODES: dict[str, dict[str, str]] = {
    "syntax": {
        "invalid-syntax": "A token cannot stand where it does.",
        "unexpected-end": "The statement stops in mid-clause.",
        "empty-query": "There are only spaces and comments.",
        "multiple-statements": "A second statement follows the first.",
        "not-cypher": "The text starts with prose or a model's reasoning.",
        "markdown-fence": "The query is still in its Markdown fence.",
        "sql-habit": "SQL was written where Cypher has its own way.",
        "removed-syntax": "Only older releases took this. The fix, where there is one, is safe.",
        "wrong-version": "The syntax belongs to the other Cypher version.",
        "unclosed-bracket": "A bracket has no partner.",
        "unclosed-string": "A string has no closing quote.",
        "unclosed-name": "A name has no closing backtick.",
        "unclosed-comment": "A block comment has no end.",
        "bad-character": "The character has no meaning in Cypher.",
        "bad-escape": "A Unicode escape is malformed, or starts the statement.",
        "bad-number": "A number is malformed or too large.",
        "ambiguous-text": "One version reads a keyword where the other reads part of a name.",
        "reserved-name": "A variable or parameter has a name that the server keeps for itself.",
        "query-option": "An option after `CYPHER` is not known to be harmless.",
        "too-long": "The statement is over the limit on length.",
        "too-deep": "The statement is over the limit on nesting.",
        "too-complex": "Checking it would take more than linear time.",
        "internal-error": "The check itself failed, so the query is refused.",
    },
    "semantic": {
        "undefined-variable": "The variable was never bound, or is out of scope here.",
        "redeclared-variable": "The name is already bound.",
        "shadowed-variable": "A subquery rebinds a name of the query around it.",
        "variable-kind": "One name stands for a node and for something else.",
        "type-mismatch": "The value cannot have a type that fits here.",
        "unknown-function": "No built-in function has this name.",
        "unknown-procedure": "The name lies in one of Neo4j's own namespaces or was removed, and no procedure has it.",
        "bad-option": "An index, a constraint or a database does not take this option or value.",
        "wrong-arguments": "A function or procedure cannot be called this way.",
        "misplaced-aggregate": "An aggregate stands outside WITH and RETURN, or inside another.",
        "implicit-grouping": "A value beside an aggregate is not a grouping key.",
        "missing-alias": "An expression needs AS and a name.",
        "duplicate-column": "Two columns have one name.",
        "column-mismatch": "The branches of a UNION or WHEN return different columns.",
        "clause-order": "A clause cannot follow this one, or cannot end the query.",
        "pattern-as-value": "A pattern is used where a value is needed.",
        "invalid-pattern": "The clause does not take this form of pattern.",
        "invalid-labels": "The label expression mixes old and new forms, or is empty.",
        "invalid-subquery": "The subquery imports, returns or writes in a way that it cannot.",
        "bad-paging": "SKIP or LIMIT is not a fixed whole number of zero or more.",
        "bad-yield": "YIELD is missing, or names a column that is not there.",
        "missing-parameter": "`parameters` has no value of this name.",
    },
    "read-only": {
        "write": "CREATE, INSERT, MERGE, SET, REMOVE, DELETE or FOREACH.",
        "schema-command": "An index, a constraint or the graph type is changed.",
        "admin-command": "Users, roles, privileges, databases, aliases or servers are managed.",
        "load-csv": "LOAD CSV can read the server's files and call URLs.",
        "use": "USE can reach a database that the caller did not choose.",
        "show": "SHOW can reveal settings and other people's queries.",
        "terminate": "TERMINATE can stop other people's work.",
        "in-transactions": "IN TRANSACTIONS runs outside the caller's transaction.",
    },
    "writes": {
        "unlisted-write": "A write could create, update or delete something that `Policy.writes` does not list.",
        "unbounded-write": "IN TRANSACTIONS or a procedure could write what cannot be checked or rolled back.",
        "too-many-changes": "A preview made more changes than `max_changes`, so a real run would be rolled back.",
    },
    "procedure": {
        "procedure-not-allowed": "The procedure is not on the allow-list.",
        "function-not-allowed": "The plug-in function is not on the allow-list.",
        "writing-procedure": "It is on the list, but it changes data, the schema or the server.",
    },
    "schema": {
        "unknown-label": "No node has this label.",
        "unknown-type": "No relationship has this type.",
        "unknown-property": "Nothing that the owner can be has this property.",
        "unknown-index": "No full-text or vector index of this kind has this name.",
        "wrong-direction": "The relationship runs the other way.",
        "unknown-pattern": "No such relationship or path joins these labels.",
        "impossible-comparison": "The property's type can never compare with this value.",
        "disconnected-pattern": "Every row of one pattern is paired with every row of another.",
        "unbounded-path": "A path has no greatest length.",
    },
    "logic": {
        "null-comparison": "A value is compared with null, which is never true.",
        "missing-values": "Some nodes lack the property, so a negated test drops them, or a joined string is null.",
        "nulls-first": "A descending top-N starts with the rows whose value is null.",
        "optional-match": "An OPTIONAL MATCH keeps, counts or loses rows in a way that is seldom meant.",
        "dropped-variable": "A variable is out of scope, so the pattern matches or creates a new node.",
        "inflated-aggregate": "A count, sum or average sees the same thing in several rows.",
        "constant-count": "A count does not depend on what it seems to count.",
        "integer-division": "An integer quotient loses its fraction.",
        "lost-rows": "An UNWIND or an early LIMIT drops rows that the answer needs.",
        "never-true": "No row can meet the condition.",
        "always-true": "Every row meets the condition.",
        "operator-precedence": "AND binds tighter than the OR beside it.",
        "string-pattern": "A wildcard is plain text here, or a regular expression must match the whole string.",
        "mismatched-types": "The types do not go together, as far as the schema and the parameters show.",
        "text-order": "Numbers that are stored as strings are ordered as text.",
        "time-unit": "A time or a duration is read in another unit or precision than it seems to be.",
        "wrong-id": "Neo4j's own id is used where a property was probably meant.",
        "duplicating-merge": "A MERGE creates again what is already there.",
        "erasing-set": "`SET n = map` removes the properties that the map lacks.",
        "unfiltered-write": "A write reaches every node of a pattern that has no filter and joins no other.",
        "near-miss": "The value is not stored, and one like it is.",
        "unknown-value": "The property has a few values, and this is none of them.",
        "empty-result": "This condition or hop leaves no rows, and nothing near it is stored.",
    },
    "deprecated": {
        "deprecated-syntax": "The server marks this form as deprecated.",
        "deprecated-function": "The server marks this function as deprecated.",
        "deprecated-procedure": "The server marks this procedure as deprecated.",
    },
    "limit": {
        "missing-limit": "Rows are returned with no LIMIT.",
        "limit-too-high": "The LIMIT is above `max_limit`.",
        "unknown-limit": "The LIMIT has no value that is known before the query runs.",
    },
    "access": {
        "hidden-label": "A hidden label is named.",
        "hidden-type": "A hidden relationship type is named.",
        "hidden-property": "A property is read from something that may hide it.",
        "all-properties": "`properties()`, `keys()`, `.*`, a computed key or another function could read a hidden one.",
        "whole-element": "A node, relationship or path is returned whole, and nothing will redact it.",
        "open-node": "A node without a label, or inside a path, could have a hidden one.",
        "open-hop": "A relationship without a type could have a hidden one.",
        "dynamic-label": "`$(...)` could name a hidden label or type.",
        "hidden-index": "A full-text or vector index covers hidden data, or is not known.",
        "hidden-write": "A write could change or uncover hidden data.",
        "opaque": "A procedure, plug-in function, command or nested pattern could show hidden data.",
        "unscoped": "The text can match another tenant's nodes, and nothing will rewrite it.",
        "unscopable": "A write, command, procedure, plug-in function or nested pattern cannot be kept in scope.",
        "scope-property": "A write could set, replace or remove the property that names the tenant.",
        "shared-write": "A write could change a shared node, or a relationship between two of them.",
        "too-large": "The query has too many patterns, or too many loops within loops, to be followed.",
        "reserved-parameter": "The query or its parameters use the name under which the tenant is passed.",
    },
    "file": {
        "built-query": "An outside value is written into the text of a query.",
        "bad-suppression": "A `cypherguard: ignore[...]` comment names no known code, or suppresses nothing.",
    },
    "plan": {
        "over-budget": "The estimated work is more than the policy's max_estimated_rows.",
        "forbidden-operator": "A forbidden operator is over the budget by itself, or strict_plan is set.",
        "huge-result": "One row would hold a list that is larger than the policy's max_bytes.",
        "plan-not-permitted": "The server plans a write, or another effect that the policy does not allow.",
        "unknown-cost": "The query's work cannot be estimated, so it is not known to be safe.",
        "server-rejected": "The server cannot plan the query.",
    },
}

# These are warnings by default. Every other code is an error.
WARNINGS = frozenset(
    {"impossible-comparison", "disconnected-pattern", "unbounded-path", "too-many-changes", *CODES["file"]}
)
WARNINGS |= {*CODES["deprecated"], *CODES["logic"]}

# These warnings say that a part of the query cannot match, so that a model does well to try again.
CANNOT_MATCH = frozenset({"impossible-comparison", "null-comparison", "never-true", "string-pattern"})
CANNOT_MATCH |= {"mismatched-types", "near-miss", "unknown-value"}

# These guard no safety promise, so `Policy.severity` may lower them.
LOWERABLE = frozenset({*WARNINGS, *CODES["schema"], "unknown-cost"})

BUILT_IN = frozenset(code for codes in CODES.values() for code in codes)

# The codes that users' own rules declare. Each subclass of `Rule` adds its own.
CUSTOM: set[str] = set()
