"""Runs the production actors unchanged on virtual time, in one thread and from one seed."""
