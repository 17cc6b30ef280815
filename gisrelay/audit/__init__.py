"""Proving the log untouched, and showing a part of it to an inspector."""
