"""The Bolt protocol as bytes and messages, from https://neo4j.com/docs/bolt/current/. It does no I/O."""
