"""The demo's organisations, houses and residents, all of them made up."""

from decimal import Decimal
from typing import NamedTuple

from gisrelay.simulations.fake_gis.organisations import derived_guid

_SURNAMES = ("Образцов", "Примеров", "Пробин", "Шаблонов", "Макетов", "Эскизов", "Черновиков")
_MEN = ("Антон", "Борис", "Виктор", "Глеб", "Денис")
_WOMEN = ("Анна", "Вера", "Галина", "Дарья", "Елена", "Зоя")
_FATHERS = ("Иванов", "Петров", "Сергеев", "Олегов")

COMPANY, PARTNERSHIP = "ООО «УК Образцовая»", "ТСЖ «Примерное»"
ORGS = {name: derived_guid("demo", name) for name in (COMPANY, PARTNERSHIP)}


class House(NamedTuple):
    """A house of `size` flats. Its accounts' numbers begin with its `code`."""

    org: str
    address: str
    code: int
    size: int

    @property
    def guid(self) -> str:
        """The house's FIAS GUID."""
        return derived_guid("demo", self.address)

    @property
    def flats(self) -> list["Flat"]:
        """The house's flats, in order."""
        return [Flat(self, number) for number in range(1, self.size + 1)]


class Flat(NamedTuple):
    """A flat with one account and one meter. All about it follows from its house and number."""

    house: House
    number: int

    @property
    def account(self) -> str:
        """The number of the flat's account."""
        return f"{self.house.code}{self.number:03}"

    @property
    def serial(self) -> str:
        """The serial number of the flat's cold water meter."""
        return str(20_000_000 + int(self.account) * 37)

    @property
    def area(self) -> Decimal:
        """The flat's area, in square metres."""
        return Decimal(320 + int(self.account) * 137 % 450) / 10

    @property
    def water(self) -> Decimal:
        """The cubic metres of cold water that the flat uses in a month."""
        return Decimal(20 + int(self.account) * 53 % 70) / 10

    @property
    def payer(self) -> str:
        """The payer's surname, first name and patronymic."""
        pick = self.house.code * 3 + self.number
        names, ending, patronymic = (_WOMEN, "а", "на") if pick % 2 else (_MEN, "", "ич")
        surname, name, father = (each[pick % len(each)] for each in (_SURNAMES, names, _FATHERS))
        return f"{surname}{ending} {name} {father}{patronymic}"


SADOVAYA = House(ORGS[COMPANY], "г. Примерск, ул. Садовая, д. 3", 11, 16)
LESNAYA = House(ORGS[COMPANY], "г. Примерск, ул. Лесная, д. 12", 12, 12)
MIRA = House(ORGS[COMPANY], "г. Примерск, пр-т Мира, д. 7", 13, 8)
RECHNAYA = House(ORGS[PARTNERSHIP], "г. Примерск, ул. Речная, д. 5", 21, 10)
SHKOLNY = House(ORGS[PARTNERSHIP], "г. Примерск, пер. Школьный, д. 2", 22, 6)
HOUSES = (SADOVAYA, LESNAYA, MIRA, RECHNAYA, SHKOLNY)
