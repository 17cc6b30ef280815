"""Checks that an export ends and repeats no row, and that a complete one has all that GIS held."""

from collections import Counter

from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence


class WholeExports(Invariant):
    """Compares the rows of the host's exports with the debt requests in GIS.

    A row that was created while the export's pages were being read may be present or absent.
    """

    name = "whole-exports"

    def at_rest(self, evidence: Evidence) -> None:
        lag = evidence.gis.assumptions.export_lag_seconds
        for export, noted in evidence.ledger.exports.items():
            if noted.read_at is None:
                self.violated(f"the export {export} never ended")
                continue
            given = Counter(row["subrequestGUID"] for row in noted.rows)
            held = evidence.gis.held(Kind.DEBT_REQUEST, noted.org)
            owed = {each.guid for each in held if each.as_of(noted.ordered_at - lag)}
            if wrong := given - Counter(each.guid for each in held if each.as_of(noted.read_at)):
                self.violated(f"the export {export} gave {min(wrong)} once too often")
            if noted.complete and (missing := owed - given.keys()):
                self.violated(f"the export {export} is complete without {min(missing)}")
