"""The plan rule: what the server says that a query will do, corrected where its estimates are blind."""
