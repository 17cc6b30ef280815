"""The receipts of confirmed actions, by which each happens once however often it is asked for."""

from typing import NamedTuple, Protocol

from gisrelay.application.ports.console_queries import Group, Member
from gisrelay.domain.values import Instant


class Skipped(NamedTuple):
    """A record that an action did not fit, and the catalogue's code for the cause.

    The cause's values are not kept, since they may be personal.
    """

    subject: str
    code: str


class ComparedLines(NamedTuple):
    """The lines of a comparison that have one state."""

    comparison: str
    state: str


class Receipt(NamedTuple):
    """What has come of one confirmed action. It holds nothing personal.

    Of the `size` records that were shown, the action is `done` for some, and was `refused` for
    others, the first few of which are in `refusals`. It goes on `after` the last member that it
    has reached, until it `is_finished`. `untouched` has those of the first records shown that it
    has neither changed nor refused. If they were shown as a comparison's `lines`, those are the
    members.
    """

    id: str
    action: str
    record: str | None
    group: Group | None
    size: int
    done: int = 0
    refused: int = 0
    refusals: tuple[Skipped, ...] = ()
    after: Member | None = None
    is_finished: bool = False
    untouched: tuple[str, ...] = ()
    lines: ComparedLines | None = None


class Receipts(Protocol):
    """The table of receipts. It is not derived from the log."""

    def get(self, receipt: str) -> Receipt | None:
        """Return the receipt with that id, if its action has begun."""

    def put(self, receipt: Receipt, at: Instant) -> None:
        """Store a receipt, in place of the earlier one with its id."""

    def remove_before(self, at: Instant) -> None:
        """Delete the receipts that were last stored before then."""
