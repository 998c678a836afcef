"""The eight tools that a `GraphSchema` defines."""
