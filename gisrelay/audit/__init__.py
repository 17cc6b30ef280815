"""Proves that the log is untouched, and exports parts of it as evidence for an inspector."""
