"""Questions about the server itself: its schema, its settings and the user's rights."""
