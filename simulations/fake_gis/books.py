"""The fake's reference books: short ones, whose GUIDs differ from seed to seed.

Most names are GIS's own, but a code may differ. Those of books 21, 224 and 329 are largely guessed.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gisrelay.domain.values import Data

LARGE_BOOK = 70

_LARGE_BOOK_ELEMENTS = 250
_FIRST_EDITION = 1_500_000_000.0
_WITHDRAWN = "Больше не применяется"

# A code with a dot is a child of the code before the dot.
_SHARED = {
    2: {
        "1": "Холодная вода",
        "2": "Горячая вода",
        "3": "Электрическая энергия",
        "4": "Газ",
        "5": "Тепловая энергия",
        "8": "Сточные воды",
    },
    3: {
        "1": "Холодное водоснабжение",
        "2": "Горячее водоснабжение",
        "3": "Электроснабжение",
        "4": "Отведение сточных вод",
        "5": "Газоснабжение",
        "6": "Отопление",
    },
    16: {
        str(years): f"{years} {'год' if years == 1 else 'года' if years < 5 else 'лет'}"
        for years in range(1, 17)
    },
    21: {
        "1": "Истек срок эксплуатации прибора учета",
        "2": "Поломка",
        "3": _WITHDRAWN,
        "4": "Ошибка",
    },
    22: {
        "1": "Смена собственника",
        "2": "Окончание договора аренды",
        "5": "Окончание права собственности",
        "8": "Объединение лицевых счетов",
        "9": _WITHDRAWN,
        "10": "Ошибка ввода",
        "11": "Расторжение договора",
    },
    24: {"1": "Аварийный", "2": "Исправный", "3": "Ветхий"},
    27: {
        "1": "Индивидуальный",
        "2": "Коллективный (общедомовой)",
        "3": "Общий (квартирный)",
        "4": "Комнатный",
    },
    30: {"1": "Отдельная квартира", "2": "Квартира коммунального заселения", "3": "Общежитие"},
    32: {"1": "Калининград", "2": "Москва", "5": "Самара", "6": "Екатеринбург", "7": "Новосибирск"},
    50: {
        "1": "Содержание помещения",
        "1.1": "Уборка",
        "1.2": "Лифты",
        "2": "Взнос на капитальный ремонт",
        "9": "Плата за пользование жилым помещением (плата за наем)",
    },
    54: {"1": "По соглашению сторон", "2": "По решению суда"},
    95: {
        "1": "Паспорт гражданина Российской Федерации",
        "2": "Паспорт гражданина СССР",
        "3": "Паспорт гражданина иностранного государства",
        "11": "Свидетельство о рождении",
    },
    192: {"1": "Пассажирский", "2": "Грузовой", "3": "Грузопассажирский"},
    224: {"1": "Истечение межповерочного интервала", "2": "Нарушение пломб", "3": "Повреждение"},
    239: {"1": "Питьевая вода", "2": "Горячая вода", "3": "Электрическая энергия"},
    329: {"1": "Пени", "2": "Штрафы", "3": "Государственные пошлины", "4": "Судебные издержки"},
    330: {"1": "Внесено по ошибке", "2": "Объединено с другим", "3": "Разделено"},
    331: {"1": "Покупка", "2": "Передача", "3": "Сбытовая надбавка"},
    338: {"1": "Эксплуатируется", "2": "Снесён"},
    LARGE_BOOK: {str(code): f"Работа {code}" for code in range(1, _LARGE_BOOK_ELEMENTS + 1)},
}
_OF_EACH_ORG = {
    1: {"1": "Домофон", "2": "Антенна"},
    51: {"1": "Холодное водоснабжение", "2": "Горячее водоснабжение", "3": "Электроснабжение"},
    337: {
        "1": "Холодная вода",
        "1.1": "Холодная вода на общие нужды",
        "2": "Горячая вода",
        "3": "Электрическая энергия",
        "3.1": "Электроэнергия на общие нужды",
        "8": "Сточные воды",
    },
}


class ServiceFields(NamedTuple):
    """What a service holds besides its name. `kind` and `resource` are codes of books 3 and 2."""

    okei: str = ""
    unit_name: str = ""
    kind: str = ""
    resource: str = ""
    sort_order: str = ""


_FIRST_FIELDS = {
    1: {code: ServiceFields(okei="796") for code in "12"},
    51: {code: ServiceFields(kind=code, resource=code) for code in "123"},
    337: {"1.1": ServiceFields("113", resource="1"), "3.1": ServiceFields("245", resource="3")},
}


@dataclass(slots=True)
class Entry:
    """One element of a book, in one edition. Only a service has `fields`."""

    code: str
    guid: str
    name: str
    actual: bool
    modified: float
    fields: ServiceFields | None = None
    earlier: list[tuple[float, bool | None]] = field(default_factory=list)  # `actual`, until when

    def change(self, *, actual: bool, at: float) -> None:
        """Put the edition into force or out of it, as an export that lags will not show at once."""
        self.earlier.append((at, self.actual))
        self.actual, self.modified = actual, at

    def as_of(self, moment: float) -> "Entry | None":
        """Return the edition as it stood then, or None if it did not exist yet."""
        actual = next((was for until, was in self.earlier if moment < until), self.actual)
        return None if actual is None else replace(self, actual=actual)


class Books:
    """The reference books of one fake.

    `org` matters only for books 1, 51 and 337, which each organisation keeps for itself.
    """

    def __init__(self, seed: int, clock: Callable[[], float]) -> None:
        self.paged = {LARGE_BOOK}  # the books that are exported only in pages
        self._seed = seed
        self._clock = clock
        self._by_owner: dict[str | None, dict[int, list[Entry]]] = {}
        self._guids: set[tuple[str | None, str]] = set()
        self._editions = 0

    def guid(self, book: int, code: str | int, org: str | None = None) -> str:
        """Return the GUID of the newest element with that code."""
        entries = self.entries(book, self._owner(book, org))
        return {entry.code: entry.guid for entry in entries}[str(code)]

    def ref(self, book: int, code: str | int, org: str | None = None) -> Data:
        """Return the code and GUID of that element, as the content of an nsiRef."""
        return {"Code": str(code), "GUID": self.guid(book, code, org)}

    def put(
        self, book: int, code: str | int, name: str, org: str | None = None, *, forget: bool = False
    ) -> str:
        """Add an element, or a new edition of one, and return its new GUID.

        The older edition stays as one that is not actual. With `forget` it goes, and items that
        name it are refused.
        """
        owner = self._owner(book, org)
        entries = self._books_of(owner).setdefault(book, [])
        fields = ServiceFields() if owner and (book != 337 or "." in str(code)) else None
        for older in [entry for entry in entries if entry.code == str(code)]:
            fields = older.fields
            older.actual, older.modified = False, self._clock()
            if forget:
                entries.remove(older)
                self._guids.remove((owner, older.guid))
        self._editions += 1
        guid = self._issue(owner, f"{book}/{code}/{self._editions}")
        entries.append(Entry(str(code), guid, name, True, self._clock(), fields))
        return guid

    def add_version(
        self, book: int, code: str, name: str, fields: ServiceFields, *, org: str, at: float
    ) -> Entry:
        """Add a service, or a new version of one, as an import does."""
        entries = self.entries(book, org)
        for older in (each for each in entries if each.code == code and each.actual):
            older.change(actual=False, at=at)
        self._editions += 1
        guid = self._issue(org, f"{book}/{code}/{self._editions}")
        entries.append(Entry(code, guid, name, True, at, fields, [(at, None)]))
        return entries[-1]

    def delete(self, book: int, code: str | int, org: str) -> None:
        """Delete a service, as staff do in the portal."""
        for entry in (n for n in self.entries(book, org) if n.code == str(code) and n.actual):
            entry.change(actual=False, at=self._clock())

    def in_force(self, book: int, org: str | None = None) -> dict[str, Entry]:
        """Return the present edition of each element that is not deleted, by code."""
        return {n.code: n for n in self.entries(book, self._owner(book, org)) if n.actual}

    def entries(self, book: int, owner: str | None) -> list[Entry]:
        """Return a shared book's elements, or an organisation's own. An unknown book has none."""
        return self._books_of(owner).get(book, [])

    def knows(self, guid: str, org: str) -> bool:
        """Return whether an organisation may name the element with that GUID."""
        self._books_of(None)
        self._books_of(org)
        return (None, guid) in self._guids or (org, guid) in self._guids

    def _owner(self, book: int, org: str | None) -> str | None:
        if book in _OF_EACH_ORG and org is None:
            raise ValueError(f"each organisation has its own book {book}: say whose")
        return org if book in _OF_EACH_ORG else None

    def _books_of(self, owner: str | None) -> dict[int, list[Entry]]:
        if owner not in self._by_owner:
            self._by_owner[owner] = {
                book: [self._first_edition(owner, book, *element) for element in elements.items()]
                for book, elements in (_SHARED if owner is None else _OF_EACH_ORG).items()
            }
        return self._by_owner[owner]

    def _first_edition(self, owner: str | None, book: int, code: str, name: str) -> Entry:
        guid = self._issue(owner, f"{book}/{code}")
        fields = _FIRST_FIELDS.get(book, {}).get(code)
        return Entry(code, guid, name, name != _WITHDRAWN, _FIRST_EDITION, fields)

    def _issue(self, owner: str | None, name: str) -> str:
        # Not drawn from the fake's random numbers: a look-up must not change a seed's faults.
        guid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self._seed}/{owner}/{name}"))
        self._guids.add((owner, guid))
        return guid
