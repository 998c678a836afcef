"""The seven tools over a graph of entities and the chunks that mention them."""
