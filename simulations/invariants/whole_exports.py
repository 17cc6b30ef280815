"""An export that is called complete gave what GIS held, with no row twice."""

from collections import Counter

from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.trials.evidence import Evidence


class WholeExports(Invariant):
    """A row that came into being while the pages were turned may be there or not."""

    name = "whole-exports"

    def at_rest(self, evidence: Evidence) -> None:
        lag = evidence.gis.assumptions.export_lag_seconds
        for export, fetching in evidence.ledger.exports.items():
            if fetching.read_at is None:
                self.violated(f"the export {export} never ended")
                continue
            given = Counter(row["subrequestGUID"] for row in fetching.rows)
            held = evidence.gis.held(Kind.DEBT_REQUEST, fetching.org)
            owed = {each.guid for each in held if each.as_of(fetching.ordered_at - lag)}
            if wrong := given - Counter(each.guid for each in held if each.as_of(fetching.read_at)):
                self.violated(f"the export {export} gave {min(wrong)} once too often")
            if fetching.complete and (missing := owed - given.keys()):
                self.violated(f"the export {export} is complete without {min(missing)}")
