"""The Bolt proxy. It is a transport: every decision about a query is the pipeline's."""
