"""Draws the steps of the `month` workload: linked records in any order, and what others do."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from random import Random

from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import FILE_STORE
from gisrelay.simulations.fake_gis.faults import ON_FILE, ON_IMPORT, ON_ITEM
from gisrelay.simulations.month import BILLS, METERS, PAYMENTS, READINGS, Entry
from gisrelay.simulations.trials.conditions import Conditions
from gisrelay.simulations.trials.content import leaves, references
from gisrelay.simulations.trials.households import (
    Households,
    Story,
    adoption,
    amended,
    month_of,
    number_of,
    payment_by_account,
)
from gisrelay.simulations.trials.ledger import Name
from gisrelay.simulations.trials.profiles import Profile
from gisrelay.simulations.trials.sidelines import ANOTHERS_FLAT, CUSTOMER, Sidelines
from gisrelay.simulations.trials.steps import (
    Action,
    AnswerDebt,
    BankReports,
    Deed,
    Edit,
    Existing,
    Fetch,
    Hand,
    OldRow,
    Operate,
    Outsider,
    Repeat,
    Script,
    Spelling,
    Step,
    Version,
    Wait,
    org_guid,
)
from gisrelay.simulations.trials.workload import (
    ACTIONS,
    duration,
    old_row,
    upheaval,
    with_a_restore,
)

_ADOPTED = 9
_PAYMENTS_FEED_SHARE = 0.07  # a round of it takes over a hundred calls
_TAKINGS_SHARE = 0.3
_FIRST_DAY = date(2026, 1, 1)
_LETTERED = ("service", "contract", "address")
_LEFT_BEHIND = ("house", "flat", "account", "meter", "bill", *_LETTERED)
_ERASING_SHARE = 0.25  # of the months that have a contract or a service
_ERASED_PARENTS = ("contract", "service")
_DUE_DATES = (None, None, None, "2026-01-01", "2026-01-20")


def month_conditions(conditions: Conditions) -> Conditions:
    """Return the conditions with short export pages, and for some seeds with incoming work."""
    random = Random(f"month conditions {conditions.seed}")
    feeds = {feed: [org_guid(0)] for feed in ("readings", "debt_requests") if random.random() < 0.4}
    page_size, days = random.choice([1, 2]), random.choice([4, 9])
    if random.random() < _PAYMENTS_FEED_SHARE:
        feeds, days = feeds | {"payments": [org_guid(0)]}, 15
    incoming = {**feeds, "every": days * DAY_SECONDS} if feeds else {}
    return replace(
        conditions,
        page_size=page_size,
        incoming=incoming,
        suppliers_mended_after=1.5 * DAY_SECONDS,
    )


def draw_month(seed: int, profile: Profile) -> list[Step]:
    """Draw the steps of one seed's billing month."""
    drawn = _Month(seed, profile).steps()
    steps = list(_with_numbers(Random(f"numbers {seed}"), list(drawn)))
    steps = _with_takings(Random(f"takings {seed}"), steps)
    return with_a_restore(seed, profile, _with_an_erasure(Random(f"erasure {seed}"), steps))


def _with_an_erasure(random: Random, steps: list[Step]) -> list[Step]:
    """Return the steps, for some seeds with a contract or a service erased after a wait."""
    if random.random() >= _ERASING_SHARE:
        return steps
    waits = [place for place, step in enumerate(steps) if isinstance(step, Wait)]
    place = 1 + random.choice(waits[len(waits) // 4 :])
    erasure = Operate(Action.ERASE, random.randrange(1000), _ERASED_PARENTS)
    return [*steps[:place], erasure, *steps[place:]]


def _with_takings(random: Random, steps: list[Step]) -> list[Step]:
    """Return the steps, for some seeds with a day's payments at once, to be read by date."""
    entries = (each for step in steps if isinstance(step, Hand) for each in step.entries)
    paid = {each.record["key"].split()[1]: each for each in entries if _is_paid_in_org_0(each)}
    if not paid or random.random() >= _TAKINGS_SHARE:
        return steps
    place = len(steps) - random.choice([1, 4, 6])  # before one of the last waits
    seconds = sum(step.seconds for step in steps[:place] if isinstance(step, Wait))
    day = {"OrderDate": str(_FIRST_DAY + timedelta(seconds=seconds))}
    takings = [
        amended(payment, day)
        for number in paid
        for payment in (
            month_of(0).payment(number, "15", serial=5),
            month_of(0).payment(number, random.choice(["15", "16"]), serial=6),
            payment_by_account(month_of(0), number, serial=7),
        )
    ]
    return [*steps[:place], Hand(tuple(takings)), *steps[place:]]


def _is_paid_in_org_0(entry: Entry) -> bool:
    return entry.operation == PAYMENTS and entry.record["org"] == org_guid(0)


def _with_numbers(random: Random, steps: list[Step]) -> Iterator[Step]:
    """Yield the steps, with half of the records that can do so naming their parents by number.

    A number means what the key does if the parent is submitted by then, and keeps that number.
    """
    entries = (each for step in steps if isinstance(step, Hand) for each in step.entries)
    renumbered = {
        _name(each)
        for each in entries
        for field, value in leaves(each.record["data"])
        if field == "MeteringDeviceNumber" and not value.startswith("M-")
    }
    submitted: set[Name] = set()
    for step in steps:
        if not isinstance(step, Hand):
            yield step
            continue
        new = dict.fromkeys(name for name in map(_name, step.entries) if name not in submitted)
        submitted |= new.keys()
        early = {_name(n) for n in step.entries if not _parents(n) <= submitted - renumbered}
        able = (name for name in new if name not in early)
        chosen = {name for name in able if random.random() < 0.5} | new.keys() & {_name(CUSTOMER)}
        yield replace(step, by_number=frozenset(chosen))


def _name(entry: Entry) -> Name:
    return entry.record["org"], entry.record["key"]


def _parents(entry: Entry) -> set[Name]:
    return {(entry.record["org"], each["ref"]) for _, each in references(entry.record, "ref")}


class _Month:
    """Draws the steps of a month in rounds, each a submission followed by waits and other steps."""

    def __init__(self, seed: int, profile: Profile) -> None:
        self._files = Random(f"files {seed}")
        self._sidelines = Random(f"sidelines {seed}")
        self._random = random = Random(f"month {seed}")
        self._profile = profile
        self._orgs = random.choice([1, 1, 1, 2])
        self._submitted: list[Entry] = []

    def steps(self) -> Iterator[Step]:
        random = self._random
        yield from [Outsider(Deed.ASK_ABOUT_DEBTS)] * random.randint(1, 3)
        yield from self._targeted_faults()
        stories = [
            story
            for org in range(self._orgs)
            for story in Households(random, org).stories(flats=3 - self._orgs)
        ]
        rounds: list[list[Step]] = [[] for _ in range(random.randint(4, 7))]
        has_a_past = random.random() < 0.6
        old = list(self._old_rows(stories)) if has_a_past else []
        if random.random() < 0.3:
            old.append(OldRow(Version(_ADOPTED).entry()))
            stories += Households(random, 0).billing(number_of(_ADOPTED))
            adopted = adoption(month_of(0), number_of(_ADOPTED))
            random.choice(rounds[:3]).append(Hand((adopted,), adopt=True))

        payments = [each for story in stories for each in story if each.operation == PAYMENTS]
        own = len(stories)
        stories = Sidelines(self._sidelines).added_to(stories)
        if any(CUSTOMER in story for story in stories):
            old += ANOTHERS_FLAT
        old += self._old_rows(stories[own:]) if has_a_past else ()
        if old:
            yield Existing(tuple(old))
        yield from self._faults_for_sidelines(stories)
        for steps, entries in zip(rounds, self._spread(stories, len(rounds)), strict=True):
            self._submitted += entries
            yield from steps
            if self._files.random() < 0.2:
                yield AnswerDebt(file=self._files.randint(1, 2))
            if payments and random.random() < 0.5:
                yield BankReports((random.choice(payments),))
                yield Wait(duration(random, DAY_SECONDS))
            if entries:
                yield Hand(tuple(entries))
            for _ in range(random.randint(1, 3)):
                yield Wait(duration(random, 4 * DAY_SECONDS))
                yield self._step()
            if random.random() < 0.3:
                yield Operate(Action.ANSWER)
        # By now there are meters and bills for others to act on.
        for deed in (Deed.PAY_AT_A_BANK, Deed.ENTER_READINGS, Deed.ENTER_READINGS):
            yield Wait(duration(random, 10 * DAY_SECONDS))
            yield Outsider(deed)
        yield Outsider(Deed.ANNUL_AT_A_BANK)
        yield Wait(duration(random, 20 * DAY_SECONDS))

    def _old_rows(self, stories: list[Story]) -> Iterator[OldRow]:
        """Draw the rows that an earlier program left in GIS. No row is without its parents."""
        held: set[tuple[str, str]] = set()
        for entry in (story[0] for story in stories if story):
            org, key, data = (entry.record[name] for name in ("org", "key", "data"))
            is_placed = "EntranceNum" not in data and _parents(entry) <= held
            if not (key.startswith(_LEFT_BEHIND) and is_placed):
                continue
            if key.startswith("house"):
                yield OldRow(entry)
            elif self._random.random() < 0.8:
                row = old_row(self._random, entry)
                if row.spelling is Spelling.ZEROS and key.startswith(_LETTERED):
                    row = replace(row, spelling=Spelling.SPACES)  # zeros lead only a number
                yield row
                held |= set() if row.is_another_thing else {(org, key)}

    def _targeted_faults(self) -> Iterator[Script]:
        """Script faults for the operations that are sent last, and for the file store.

        Random faults alone seldom put those in doubt.
        """
        random = self._random
        faults = [each for each in self._profile.faults if each in (*ON_IMPORT, *ON_ITEM)]
        for operation in (METERS, READINGS, BILLS, PAYMENTS, PAYMENTS):
            if faults and random.random() < 0.4:
                yield Script(
                    random.choice(faults),
                    operation,
                    skip=0 if operation == PAYMENTS else random.randrange(3),
                    stored=random.randrange(3),
                    seconds=duration(random, 5 * DAY_SECONDS),
                )
        if (
            faults := [each for each in self._profile.faults if each in ON_FILE]
        ) and self._files.random() < 0.5:
            times = self._files.choice([1, 2, 7])  # seven are enough to pause, or to give up
            yield Script(self._files.choice(faults), FILE_STORE, times, self._files.randrange(2))

    def _faults_for_sidelines(self, stories: list[Story]) -> Iterator[Script]:
        """Script faults for the imports of services, contracts, addresses and matches."""
        random = self._sidelines
        faults = [each for each in self._profile.faults if each in (*ON_IMPORT, *ON_ITEM)]
        keys = ("service", "contract", "address", "match")
        firsts = (story[0] for story in stories if story)
        for operation in sorted({n.operation for n in firsts if n.record["key"].startswith(keys)}):
            if faults and random.random() < 0.5:
                yield Script(
                    random.choice(faults),
                    operation,
                    skip=random.randrange(2),
                    stored=random.randrange(3),
                    seconds=duration(random, 5 * DAY_SECONDS),
                )

    def _spread(self, stories: list[Story], rounds: int) -> list[list[Entry]]:
        """Spread the stories' versions over the rounds, keeping each story's order.

        Most first versions come early, so that a child often finds its parent there.
        """
        random = self._random
        dealt: list[list[Entry]] = [[] for _ in range(rounds)]
        random.shuffle(stories)
        for story in stories:
            at = min(int(random.expovariate(1.5)), rounds - 1)
            for entry in story:
                dealt[at].append(amended(entry, due=random.choice(_DUE_DATES)))
                at = random.randint(at, rounds - 1)
        return dealt

    def _step(self) -> Step:
        random = self._random
        kind = random.random()
        if kind < 0.1 and self._profile.upheavals:
            return upheaval(random, self._orgs)
        if kind < 0.35:
            return Operate(random.choice(ACTIONS), random.randrange(1000))
        if kind < 0.4:
            latest = {(each.record["org"], each.record["key"]): each for each in self._submitted}
            return Hand(tuple(amended(each, due="2026-01-10") for each in latest.values()))
        if kind < 0.48:
            return Fetch()
        if kind < 0.58:
            return Repeat()
        if kind < 0.68:
            return Edit(random.randrange(1000))
        if kind < 0.76:
            return AnswerDebt(random.randrange(2), random.randrange(2), self._files.randrange(3))
        return Outsider(random.choice(list(Deed)), random.randrange(self._orgs))
