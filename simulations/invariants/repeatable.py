"""A seed gives the same log, under any `PYTHONHASHSEED`."""

from gisrelay.simulations.invariants.invariant import Invariant


class Repeatable(Invariant):
    """One run cannot show this, so whoever runs a seed twice hands over both digests."""

    name = "repeatable"

    def compare(self, first_digest: str, second_digest: str) -> None:
        """Judge two runs of one seed."""
        if first_digest != second_digest:
            self.violated("a second run of this seed gave another log")
