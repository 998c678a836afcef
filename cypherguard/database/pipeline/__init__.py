"""The decisions that every client makes about a query. Nothing here does I/O."""
