"""The retrieval toolset: search, list, walk and read a graph of nodes, facts and source texts."""
