"""The made-up company whose billing months are measured."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from uuid import NAMESPACE_OID, uuid5

from gisrelay.simulations.month import Entry, Month

ORG = str(uuid5(NAMESPACE_OID, "company"))  # a GUID of zeros would compress too well
ACCOUNTS_IN_A_HOUSE = 100
MONTHLY_KINDS = ("reading", "bill", "payment")


@dataclass(frozen=True, slots=True)
class Company:
    """One organisation. Each account has a flat and a meter, and three records a month."""

    accounts: int

    @property
    def records_a_month(self) -> int:
        return len(MONTHLY_KINDS) * self.accounts

    def housing(self) -> Iterator[Entry]:
        """Yield the houses, flats, accounts and meters, which are submitted once."""
        for first in range(0, self.accounts, ACCOUNTS_IN_A_HOUSE):
            yield Month(ORG, _house_of(first)).building()
        yield from self._for_each_account((Month.flat, Month.account, Month.meter), 2026, 1)

    def month(self, year: int, month: int) -> Iterator[Entry]:
        """Yield a month's readings, then its bills, then its payments."""

        def reading(of: Month, number: str) -> Entry:
            return of.reading(number, (year - 2000) * 12 + month)  # a meter only runs forwards

        return self._for_each_account((reading, Month.bill, Month.payment), year, month)

    def tenant(self, number: int) -> tuple[Entry, Entry]:
        """Return one more flat of the first house, and its account."""
        of = Month(ORG, _house_of(0))
        return of.flat(str(number)), of.account(str(number))

    def _for_each_account(
        self, makers: tuple[Callable[[Month, str], Entry], ...], year: int, month: int
    ) -> Iterator[Entry]:
        for make in makers:
            for index in range(self.accounts):
                yield make(Month(ORG, _house_of(index), year, month), str(index + 1))


def _house_of(index: int) -> str:
    # A house's key is made of its first eight digits.
    number = f"{index // ACCOUNTS_IN_A_HOUSE + 1:08}"
    return number + str(uuid5(NAMESPACE_OID, number))[8:]
