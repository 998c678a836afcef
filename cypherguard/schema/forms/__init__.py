"""The forms in which tools write schemas. Each module's `sections` gives the keywords of `GraphSchema` for one."""
