"""Keeps delivery safe across restores, clock steps and time: marks, seals and rebuilding."""
