"""What a query can reach under a policy with hidden data or a scope, and the rewrite that confines it.

The rest of `analysis` looks for certain mistakes, and says nothing when in doubt. This part does the opposite, so it
has values of its own: whatever it cannot follow may be any node or relationship.
"""
