"""Facts about an AST, kept beside it: scopes, value types, possible labels, row bounds and the catalog of built-ins."""
