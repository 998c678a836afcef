"""Which labels a node can have, and which types a relationship: by the text alone, and under a schema."""
