"""The queries in program source. The code is parsed, never imported or run."""
