"""What the fake GIS can do wrong, and when: by script, or by chance."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from random import Random
from typing import Any, Self

from gisrelay.domain.values import guid

IMPORT = "importAccountData"
EXPORT = "exportAccountData"


class Fault(StrEnum):
    """A way in which the fake GIS can fail. docs/simulating.md describes each."""

    # Faults of one send
    LOST_REQUEST = "lost-request"
    LOST_ACK = "lost-ack"
    NO_ANSWER = "no-answer"
    GATEWAY_PAGE = "gateway-page"
    GATEWAY_PAGE_AFTER = "gateway-page-after"
    SEND_FAULT = "send-fault"
    SEND_FAULT_AFTER = "send-fault-after"
    CURSED_GUID = "cursed-guid"
    BARE_400 = "bare-400"
    REFUSAL = "refusal"

    # Faults of one message, as it is processed
    CRASH = "crash"
    HANG_QUEUED = "hang-queued"
    HANG_RUNNING = "hang-running"
    HANG_STORED = "hang-stored"
    FORGET = "forget"
    BLANK_EXPORT = "blank-export"
    PARTIAL_EXPORT = "partial-export"

    # Faults of one item of an import
    REJECT_ITEM = "reject-item"
    CRASH_ITEM = "crash-item"
    OMIT_LINE = "omit-line"
    CONFLICTING_LINES = "conflicting-lines"

    # Faults of one poll
    POLL_RESET = "poll-reset"
    POLL_PAGE = "poll-page"
    POLL_FAULT = "poll-fault"


def _span(first: Fault, last: Fault) -> tuple[Fault, ...]:
    faults = list(Fault)
    return tuple(faults[faults.index(first) : faults.index(last) + 1])


ON_SEND = _span(Fault.LOST_REQUEST, Fault.REFUSAL)
ON_FILE = (*_span(Fault.LOST_REQUEST, Fault.GATEWAY_PAGE_AFTER), Fault.REFUSAL)
ON_IMPORT = _span(Fault.CRASH, Fault.FORGET)
ON_EXPORT = _span(Fault.CRASH, Fault.PARTIAL_EXPORT)
ON_ITEM = _span(Fault.REJECT_ITEM, Fault.CONFLICTING_LINES)
ON_POLL = _span(Fault.POLL_RESET, Fault.POLL_FAULT)

# A crash mostly has GIS's usual code; sometimes a bad reference, maintenance or an unknown one.
_CRASH_CODES = (*[()] * 8, ("INT002000",), ("INT002029",), ("SRV999999",))


@dataclass(slots=True)
class Rule:
    """A scripted fault. A filter that is None matches anything.

    `on` is the operation, and `account` an item's own number: of an account, premises, a meter or a
    bill. The fault lets `skip` matches pass, then strikes `times` times, or for ever if that is
    None.

    `stored` is how many items GIS stores before the fault, for the faults that store any. A hang
    ends after `seconds`, or on `FakeGis.release`.
    """

    fault: Fault
    on: str | None = IMPORT
    org: str | None = None
    account: str | None = None
    times: int | None = 1
    skip: int = 0
    stored: int | None = None
    seconds: float | None = None
    codes: tuple[str, ...] = ()

    @classmethod
    def as_typed(cls, fault: Fault, **how: Any) -> Self:  # noqa: ANN401 - its fields
        """Build a rule from values in any usual spelling, since a near miss would never strike."""
        is_for_exports = fault in ON_EXPORT and fault not in ON_IMPORT
        how.setdefault("on", EXPORT if is_for_exports else IMPORT)
        rule = cls(fault, **how)
        rule.org = rule.org and guid(rule.org, "org")
        rule.account = None if rule.account is None else str(rule.account)
        rule.seconds = None if rule.seconds is None else in_seconds(rule.seconds)
        rule.codes = (codes,) if isinstance(codes := how.get("codes", ()), str) else tuple(codes)
        return rule


def in_seconds(time: timedelta | float) -> float:
    """Return a duration in seconds. A plain number already is one."""
    return time.total_seconds() if isinstance(time, timedelta) else time


class Director:
    """Decides which fault strikes: a scripted one first, and otherwise one by chance."""

    def __init__(self, random: Random, rates: Mapping[Fault, float]) -> None:
        self.rules: list[Rule] = []
        self.rates = dict(rates)
        self.longest_hang_seconds = 60.0
        self.endless_hangs = 0.0  # the share of hangs that never end
        self.played: Counter[Fault] = Counter()
        self._random = random

    def strike(
        self, possible: Collection[Fault], operation: str, org: str, accounts: Collection[str]
    ) -> Rule | None:
        """Return the fault, if any, for one step of a request whose items have those numbers."""
        rule = self._scripted(possible, operation, org, accounts) or self._by_chance(
            possible, len(accounts)
        )
        if rule:
            self.played[rule.fault] += 1
        return rule

    def _scripted(
        self, possible: Collection[Fault], operation: str, org: str, accounts: Collection[str]
    ) -> Rule | None:
        for rule in self.rules:
            fits = rule.on in (None, operation) and rule.org in (None, org)
            fits = fits and (rule.account is None or rule.account in accounts)
            if not fits or rule.fault not in possible or rule.times == 0:
                continue
            if rule.skip:
                rule.skip -= 1
                continue
            rule.times = None if rule.times is None else rule.times - 1
            return rule
        return None

    def _by_chance(self, possible: Collection[Fault], items: int) -> Rule | None:
        for fault in possible:
            if fault in self.rates and self._random.random() < self.rates[fault]:
                seconds = self.longest_hang_seconds * self._random.random() ** 2
                for_ever = self._random.random() < self.endless_hangs
                stored = self._random.randint(0, items)
                codes = self._random.choice(_CRASH_CODES) if fault is Fault.CRASH else ()
                return Rule(
                    fault, stored=stored, seconds=None if for_ever else seconds, codes=codes
                )
        return None
