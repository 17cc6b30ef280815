"""Defines the steps of a trial. A seed or Hypothesis draws them, or a test lists them."""

from dataclasses import dataclass, fields
from enum import Enum, StrEnum
from typing import TypeAlias

from gisrelay.domain.values import Data
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.month import ACCOUNTS, Entry
from gisrelay.simulations.trials.content import CLEAR
from gisrelay.simulations.virtual.chance import Mishap

CANARY = "CANARY"
"""Part of every key, number and name, so that a leak of any of them can be searched for."""

PAYER = {"Surname": CANARY, "FirstName": f"{CANARY} <&>"}
_PAYERS: tuple[Data, ...] = ({}, {"Ind": PAYER}, {"Ind": PAYER | {"Surname": f"{CANARY}S"}})


def org_guid(org: int) -> str:
    """Return the GUID of a trial's organisation."""
    return f"{org:08x}-0000-4000-8000-00000000000a"


def house_guid(house: int) -> str:
    """Return a house's GUID. Organisations share houses and account numbers, to provoke mix-ups."""
    return f"{house:08x}-0000-4000-8000-00000000000b"


def premises_guid(house: int) -> str:
    """Return the GUID of a house's only flat."""
    return f"{house:08x}-0000-4000-8000-00000000000c"


CLOSING = {"CloseReason": {"Code": "1", "GUID": org_guid(0)}, "CloseDate": "2026-12-31"}


@dataclass(frozen=True, slots=True, repr=False)
class Version:
    """One version of an account. A `successor` is another record with the same number."""

    number: int
    area: int = 1
    org: int = 0
    house: int = 0
    closed: bool = False
    in_premises: bool = False
    contract: int = 0  # above 0, it sets a field that read-back cannot compare
    successor: bool = False
    payer: int = 1  # 0 gives none, 1 is the one that an earlier program gave, and 2 is another
    living_area: int = 0  # 0 leaves the field out
    clears: bool = False  # whether it clears the heated area, which only others type

    def record(self) -> Data:
        """Return the record as the host submits it."""
        data: Data = {
            "TotalSquare": str(self.area),
            "PayerInfo": _PAYERS[self.payer],
        }
        if self.living_area:
            data["ResidentialSquare"] = str(self.living_area)
        if self.clears:
            data["HeatedArea"] = CLEAR
        if self.in_premises:
            data["Accommodation"] = [{"PremisesGUID": premises_guid(self.house)}]
        if self.contract:
            data["AccountReasons"] = {"TKOContract": [{"ContractGUID": org_guid(self.contract)}]}
        if self.closed:
            data["Closed"] = CLOSING
        number = f"{CANARY}-{self.number}"
        record = samples.account(org_guid(self.org), house_guid(self.house), number, **data)
        return {**record, "key": f"{number}-next" if self.successor else number}

    def entry(self) -> Entry:
        """Return the record with its operation."""
        return Entry(ACCOUNTS, self.record())

    def __repr__(self) -> str:
        given = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        return f"Version({', '.join(f'{name}={getattr(self, name)}' for name in given)})"


@dataclass(frozen=True, slots=True)
class Submit:
    """The host submits versions of accounts."""

    versions: tuple[Version, ...]


@dataclass(frozen=True, slots=True, repr=False)
class Hand:
    """The host submits records of any operations, or adopts rows.

    From now on, the records in `by_number`, each an organisation and a key, name flats, accounts
    and meters by their numbers. The entries and the ledger still have the keys that those mean.
    """

    entries: tuple[Entry, ...]
    adopt: bool = False
    by_number: frozenset[tuple[str, str]] = frozenset()

    def __repr__(self) -> str:
        keys = ", ".join(entry.record["key"] for entry in self.entries)
        return f"{'Adopt' if self.adopt else 'Hand'}({keys})"


@dataclass(frozen=True, slots=True)
class Repeat:
    """The host runs its latest `Submit` or `Hand` again, as a nightly job would."""

    force: bool = False


@dataclass(frozen=True, slots=True)
class Force:
    """The host submits the current data of one organisation again, with `force`."""

    pick: int = 0


@dataclass(frozen=True, slots=True)
class AnswerDebt:
    """The host answers one of the debt requests, or changes the wording of its answer.

    If `file` is above 0, a file is attached. Files with different numbers differ only in their
    bytes.
    """

    pick: int = 0
    wording: int = 0
    file: int = 0


@dataclass(frozen=True, slots=True)
class Fetch:
    """The host exports an organisation's debt requests, page by page."""

    org: int = 0


class Deed(StrEnum):
    """Something that residents, banks, staff or agencies do in GIS."""

    ENTER_READINGS = "residents enter readings"
    PAY_AT_A_BANK = "a bank reports payments equal to ours"
    MATCH_PAYMENTS = "staff match payments to bills"
    UNMATCH_PAYMENTS = "staff undo that"
    MATCH_BY_HAND = "staff match a part of a payment that exports show"
    ANNUL_AT_A_BANK = "a bank annuls its first payment"
    ASK_ABOUT_DEBTS = "an agency asks about debts"
    EDIT_BOOKS = "books get a new edition"


@dataclass(frozen=True, slots=True)
class Outsider:
    """Someone else acts in GIS. `org` is the organisation that a debt request goes to."""

    deed: Deed
    org: int = 0


@dataclass(frozen=True, slots=True)
class Edit:
    """Staff type fields that the host never gives into some rows, and add to contracts."""

    pick: int = 0


class Alteration(StrEnum):
    """What staff do to the row of an accepted record.

    Only accounts are moved. To close a match is to cancel it.
    """

    RETYPE = "retype"
    MOVE = "move"
    CLOSE = "close"
    PUT_BACK = "put back"


@dataclass(frozen=True, slots=True)
class Alter:
    """Staff change fields that accepted records give, or undo their last such change."""

    how: Alteration = Alteration.RETYPE
    pick: int = 0


@dataclass(frozen=True, slots=True, repr=False)
class BankReports:
    """A bank reports these payments of the host's, except those that GIS has already."""

    payments: tuple[Entry, ...]

    def __repr__(self) -> str:
        return f"BankReports({', '.join(each.record['key'] for each in self.payments)})"


class Spelling(Enum):
    """How an earlier program misspelt a number, as the right text and the text in its place."""

    ZEROS = (f"{CANARY}-", f"{CANARY}-00")
    CASE = (CANARY, CANARY.title())
    SPACES = (f"{CANARY}-", f"{CANARY} -")
    CYRILLIC = (CANARY, CANARY.replace("A", "\N{CYRILLIC CAPITAL LETTER A}"))


@dataclass(frozen=True, slots=True, repr=False)
class OldRow:
    """The row that an earlier program left in GIS for a record.

    A row with another `spelling` may be the same thing, or may only look like it. A row that was
    `placed_by` another organisation has no record, and the host names it only by its number.
    """

    entry: Entry
    spelling: Spelling | None = None
    is_another_thing: bool = False
    placed_by: str | None = None

    def __repr__(self) -> str:
        words = [self.entry.record["key"], self.spelling and self.spelling.name.lower()]
        return " ".join(filter(None, [*words, "stranger" if self.is_another_thing else None]))


@dataclass(frozen=True, slots=True)
class Existing:
    """GIS holds these rows already, listed parents first. This step must precede any submission."""

    rows: tuple[OldRow, ...]


@dataclass(frozen=True, slots=True)
class Wait:
    """Time passes."""

    seconds: float


@dataclass(frozen=True, slots=True)
class Await:
    """Time passes until the log gains an event of that name, for at most a week."""

    event: str


@dataclass(frozen=True, slots=True)
class Script:
    """A fault or a mishap is scheduled. The other fields are those of the fake's `Rule`."""

    fault: Fault | Mishap
    on: str = IMPORT
    times: int = 1
    skip: int = 0
    stored: int | None = None
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Deny:
    """GIS withdraws our rights to an organisation, or to one of its houses, for a while."""

    org: int
    house: int | None
    in_result: bool
    seconds: float


class Blackout(StrEnum):
    """The way in which calls fail during an outage."""

    UNREACHABLE = "unreachable"
    GATEWAY = "gateway"
    TLS = "tls"
    LOGIN = "login"


@dataclass(frozen=True, slots=True)
class Outage:
    """Nothing reaches GIS for a while."""

    kind: Blackout
    seconds: float


@dataclass(frozen=True, slots=True)
class JumpClock:
    """Our clock jumps: forwards as our machine sleeps while GIS goes on, or backwards."""

    seconds: float


@dataclass(frozen=True, slots=True)
class StepClock:
    """Our clock is set forward while no time passes for anyone. It may be put right later."""

    seconds: float
    put_right_after_seconds: float | None = None


@dataclass(frozen=True, slots=True)
class BackUp:
    """The database is backed up while the workers run."""


@dataclass(frozen=True, slots=True)
class Restore:
    """The latest backup is restored after some downtime, and the host submits its data again."""

    marks: bool = True
    down_seconds: float = 600


@dataclass(frozen=True, slots=True)
class Kill:
    """Every worker is killed, and starts again later."""

    seconds: float


class Action(StrEnum):
    """What an operator does. `MEDDLE` is typing a doubted account into the portal."""

    RETRY = "retry"
    CANCEL = "cancel"
    RESEND = "resend"
    RESOLVE = "resolve"
    PAUSE = "pause"
    RESUME = "resume"
    MEDDLE = "meddle"
    ERASE = "erase"
    ANSWER = "answer"


@dataclass(frozen=True, slots=True)
class Operate:
    """An operator acts. `pick` chooses among the records or organisations that the action suits.

    The record's key must begin with one of `kinds`.
    """

    action: Action
    pick: int = 0
    kinds: tuple[str, ...] = ("",)


@dataclass(frozen=True, slots=True)
class RunDiff:
    """An operator runs `diff` for one operation and organisation, and stops it if it drags on."""

    pick: int = 0


@dataclass(frozen=True, slots=True)
class Repair:
    """An operator repairs some of the records that have drifted."""

    pick: int = 0


WorldStep: TypeAlias = Wait | Script | Deny | Outage | JumpClock | StepClock
HostStep: TypeAlias = Submit | Hand | Repeat | Force | AnswerDebt | Fetch
OutsiderStep: TypeAlias = Existing | Edit | BankReports | Outsider
OperatorStep: TypeAlias = Operate | RunDiff | Repair | BackUp | Restore
Step: TypeAlias = WorldStep | HostStep | OutsiderStep | OperatorStep | Alter | Await | Kill
