"""Holds one checker for each invariant.

`INVARIANTS` lists those of safety first, and then those of liveness, which hold once faults stop.
"""

from gisrelay.simulations.invariants.comes_to_rest import ComesToRest
from gisrelay.simulations.invariants.drift_shows import DriftShows
from gisrelay.simulations.invariants.durable import Durable
from gisrelay.simulations.invariants.incoming_once import IncomingOnce
from gisrelay.simulations.invariants.invariant import Invariant
from gisrelay.simulations.invariants.legal_history import LegalHistory
from gisrelay.simulations.invariants.limits import WithinLimits
from gisrelay.simulations.invariants.match_drift import MatchDrift
from gisrelay.simulations.invariants.no_crashes import NoCrashes
from gisrelay.simulations.invariants.no_duplicates import NoDuplicates
from gisrelay.simulations.invariants.no_lost_fields import NoLostFields
from gisrelay.simulations.invariants.no_mixing import NoMixing
from gisrelay.simulations.invariants.one_in_flight import OneInFlight
from gisrelay.simulations.invariants.outcomes_arrive import OutcomesArrive
from gisrelay.simulations.invariants.parents_first import ParentsFirst
from gisrelay.simulations.invariants.private import ChainedAndPrivate
from gisrelay.simulations.invariants.repeatable import Repeatable
from gisrelay.simulations.invariants.replayable import Replayable
from gisrelay.simulations.invariants.settles import Settles
from gisrelay.simulations.invariants.true_diffs import TrueDiffs
from gisrelay.simulations.invariants.true_drift import TrueDrift
from gisrelay.simulations.invariants.true_files import TrueFiles
from gisrelay.simulations.invariants.true_matches import TrueMatches
from gisrelay.simulations.invariants.true_statuses import TrueStatuses
from gisrelay.simulations.invariants.true_times import TrueTimes
from gisrelay.simulations.invariants.whole_exports import WholeExports

INVARIANTS: tuple[type[Invariant], ...] = (
    NoDuplicates,
    NoLostFields,
    TrueStatuses,
    TrueTimes,
    TrueMatches,
    TrueFiles,
    TrueDrift,
    TrueDiffs,
    Durable,
    OneInFlight,
    LegalHistory,
    NoCrashes,
    ParentsFirst,
    NoMixing,
    WithinLimits,
    Replayable,
    ChainedAndPrivate,
    Repeatable,
    WholeExports,
    Settles,
    DriftShows,
    MatchDrift,
    OutcomesArrive,
    IncomingOnce,
    ComesToRest,
)
