"""`Neo4jDatabase`, its async form, and the history of a conversation."""
