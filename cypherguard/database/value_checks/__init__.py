"""`check_values`: a profile of the data, and the reason for an empty result."""
