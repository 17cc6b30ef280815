"""The use cases. Each works through ports, within one unit of work."""
