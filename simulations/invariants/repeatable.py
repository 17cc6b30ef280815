"""Checks that a seed always gives the same log, under any `PYTHONHASHSEED`."""

from gisrelay.simulations.invariants.invariant import Invariant


class Repeatable(Invariant):
    """Compares two runs of a seed. No hook can do that, so `run_steps` calls `compare` itself."""

    name = "repeatable"

    def compare(self, first_digest: str, second_digest: str) -> None:
        """Report a violation if the digests of the two runs' logs differ."""
        if first_digest != second_digest:
            self.violated("a second run of this seed gave another log")
