"""The `cypherguard` command."""
