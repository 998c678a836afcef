"""One module a command. Each offers `configure(parser)` and `run(args)`, which returns the exit status."""
