"""Operators' actions, and the care of the log: seals, marks, erasure and restores."""
