"""Check the Cypher in files: find them, split them into queries, judge each, report and fix."""
