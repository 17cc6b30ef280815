"""The directory: the names of organisations, the addresses of houses, and whose each house is."""
