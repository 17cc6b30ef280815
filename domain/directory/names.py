"""Finds the GUID that a name or an address stands for. Only a whole name matches."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from gisrelay.domain.catalogue import CommonPhrase, DirectoryPhrase, Text
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import GUID, guid

_MAX_CANDIDATES = 5
_MAX_QUOTED = 200
_MAX_ADDRESS = 500
_MAX_TEXT = 2 * _MAX_ADDRESS
# «кв-л» is a quarter of a town, and «к.» may be a building.
_PREMISES = re.compile(
    r"(кв(?! - л\b)|квартира|пом|помещ|помещение|(не)?жилое помещение|оф|офис|блок"
    r"|ком|комн|комната)\b"
)
_BARE_FLAT = re.compile(r"\d ?[^\W\d]?((?: ?[,-] ?| )\d+ ?[^\W\d]?)$")
_WORD = re.compile(r"\d+|[^\W\d]+|[/-]")

_ByWords: TypeAlias = dict[tuple[str, ...], dict[str, str]]


class Named(NamedTuple):
    """One name of an organisation, or one address of a house."""

    name: str
    guid: str


class Wording(NamedTuple):
    """The phrases with which one kind of name is refused."""

    unknown: DirectoryPhrase
    ambiguous: DirectoryPhrase
    none_known: DirectoryPhrase


OF_ORGS = Wording(
    DirectoryPhrase.UNKNOWN_ORG, DirectoryPhrase.SEVERAL_ORGS, DirectoryPhrase.NO_NAMES
)
OF_HOUSES = Wording(
    DirectoryPhrase.UNKNOWN_HOUSE, DirectoryPhrase.SEVERAL_HOUSES, DirectoryPhrase.NO_ADDRESSES
)


def words(name: str) -> tuple[str, ...]:
    """Return a name's words without case, quotes, punctuation or ё.

    Numbers stay apart, so that house 1/2 is neither house 12 nor house 1-2.
    """
    return tuple(_WORD.findall(unicodedata.normalize("NFC", name).casefold().replace("ё", "е")))


def without_premises(address: str) -> tuple[str, ...]:
    """Return an address's words up to its flat, which may be «кв. 12», or just a last number."""
    given = words(address[:_MAX_TEXT])
    for length in range(1, len(given)):
        if _PREMISES.match(" ".join(given[length : length + 3])):
            return given[:length]
    bare = _BARE_FLAT.search(address[:_MAX_TEXT])
    return words(address[: bare.start(1)]) if bare else given


class Names:
    """The names of one kind of thing. Those `given` in the settings overrule those `learnt`.

    Where a thing has several names, the first is the one shown. Its number finds it too, but is
    never shown.
    """

    def __init__(
        self,
        wording: Wording,
        given: Sequence[Named],
        learnt: Sequence[Named],
        numbers: Sequence[Named] = (),
    ) -> None:
        self._wording = wording
        self._shown = {each.guid: each.name for each in reversed([*given, *learnt])}
        self._ranks = cache(partial(_ranks, self._shown))  # shared by every copy
        self._given = _by_words(given)
        self._learnt = _by_words(learnt)
        self._numbers = numbers
        self._is_visible: Callable[[str], bool] = lambda _: True
        self._begin(lambda: ())

    def _begin(self, more_numbers: Callable[[], Iterable[Named]]) -> None:
        """Set what belongs to one reader."""
        numbers = self._numbers
        self._by_number = cache(lambda: _by_words([*numbers, *more_numbers()]))
        self._met: _ByWords = {}
        self._hints: dict[tuple[str, ...], Text] = {}

    def for_one_reader(self, more_numbers: Callable[[], Iterable[Named]]) -> "Names":
        """Return a copy that may `meet` names. It asks for more numbers once, and only in need."""
        own = copy(self)
        own._begin(more_numbers)  # noqa: SLF001 - it is of this class
        return own

    def only(self, is_visible: Callable[[str], bool]) -> "Names":
        """Return a copy that knows only the GUIDs that pass `is_visible`. Answers are cached."""
        own = self.for_one_reader(lambda: ())
        own._is_visible = cache(is_visible)  # noqa: SLF001 - it is of this class
        return own

    def meet(self, named: Named) -> None:
        """Know a name that the reader's own input has just given."""
        self._met.setdefault(words(named.name), {})[named.guid] = named.name

    def of(self, guid: str | None) -> str | None:
        """Return the name to show for a GUID, if one is known."""
        name = self._shown.get(guid or "")
        return name if guid and name and self._is_visible(guid) else None

    def in_order(self, guids: Iterable[str]) -> list[str]:
        """Sort GUIDs by the names that are shown for them. Those with none go last."""
        ranks = self._ranks()
        return sorted(guids, key=lambda each: (ranks.get(each, len(ranks)), each))

    def named_from(self, first: str) -> Iterator[str]:
        """Yield the GUIDs that have a name, `in_order`: from `first` on, or all if it is blank."""
        ranks = self._ranks()
        return islice(ranks, ranks.get(first, len(ranks)) if first else 0, None)

    def beside(self, guid: str) -> str:
        """Return a GUID with its name after it in brackets, if one is known."""
        return f"{guid} ({name})" if (name := self.of(guid)) else guid

    def matching(self, name: str) -> list[str]:
        """Return the GUIDs of all the things that have this name."""
        return list(self._find(name))

    def leading(self, text: str) -> list[str]:
        """Return the GUIDs of the longest known name that the text begins with, word by word.

        Only premises may follow, as in «…, д. 1, кв. 12». Anything else, such as «корп. 2», may
        make it another house.
        """
        given = words(text[:_MAX_TEXT])
        for length in range(len(given), 0, -1):
            if found := self._named(given[:length]):
                rest = " ".join(given[length:])
                return list(found) if not rest or _PREMISES.match(rest) else []
        return self.matching(text)

    def resolve(self, value: object, field: str) -> str:
        """Return the GUID that a value is or names. Raises `InvalidRecordError` about `field`."""
        if not is_name(value):
            return guid(value, field)
        name = str(value).strip()
        found = self._find(name)
        if len(found) == 1:
            return next(iter(found))
        if found:
            candidates = _listed([Named(each, guid) for guid, each in found.items()])
            cause = self._wording.ambiguous(value=name[:_MAX_QUOTED], candidates=candidates)
        else:
            cause = self._wording.unknown(value=name[:_MAX_QUOTED], hint=self._hint(words(name)))
        raise InvalidRecordError(Problem(field, cause))

    def _find(self, name: str) -> dict[str, str]:
        """Return the things with that name or number. A number has no spaces."""
        if (found := self._named(words(name))) or len(name.split()) != 1:
            return found
        return self._visible(self._by_number(), words(name))

    def _named(self, wanted: tuple[str, ...]) -> dict[str, str]:
        return self._visible(self._given, wanted) or (
            self._visible(self._learnt, wanted) | self._met.get(wanted, {})
        )

    def _visible(self, names: _ByWords, wanted: tuple[str, ...]) -> dict[str, str]:
        return {each: n for each, n in names.get(wanted, {}).items() if self._is_visible(each)}

    def _hint(self, wanted: tuple[str, ...]) -> Text:
        """Return a clause that lists the known names which share most words with an unknown one."""
        # A file tends to repeat its unknown address in every row, and the search reads all names.
        if (hint := self._hints.get(wanted)) is None:
            asked = set(wanted)

            def likeness(known: tuple[str, ...]) -> tuple[int, int]:
                return sum(map(len, asked.intersection(known))), -len(known)

            nearest: dict[str, Named] = {}
            ranked = sorted(self._learnt | self._given, key=likeness, reverse=True)
            found = (
                self._visible(self._given, n) or self._visible(self._learnt, n) for n in ranked
            )
            for things in islice(filter(None, found), _MAX_CANDIDATES):
                for each, name in things.items():
                    nearest.setdefault(each, Named(name, each))
            listed = _listed(list(nearest.values()))
            hint = (
                DirectoryPhrase.NEAREST(candidates=listed)
                if nearest
                else self._wording.none_known()
            )
            self._hints = {wanted: hint}
        return hint


def checked_address(value: object, field: str) -> str:
    """Return an address on one line, or "" for a blank. Raises `InvalidRecordError`."""
    address = " ".join(value.split()) if isinstance(value, str) else value
    if address is None or address == "":
        return ""
    if (
        isinstance(address, str)
        and len(address) <= _MAX_ADDRESS
        and address.isprintable()
        and is_name(address)
        and words(address)
    ):
        return address
    raise InvalidRecordError(Problem(field, DirectoryPhrase.NOT_AN_ADDRESS(most=_MAX_ADDRESS)))


def is_name(value: object) -> bool:
    """Return whether a value is text that must be looked up, and not a GUID or a blank."""
    return isinstance(value, str) and bool(text := value.strip()) and not GUID.fullmatch(text)


def _by_words(named: Iterable[Named]) -> _ByWords:
    found: _ByWords = {}
    for each in named:
        if key := words(each.name):
            found.setdefault(key, {}).setdefault(each.guid, each.name)
    return found


def _listed(candidates: Sequence[Named]) -> Text:
    shown = ", ".join(
        f"{each.name[:_MAX_QUOTED]!r} ({each.guid})" for each in candidates[:_MAX_CANDIDATES]
    )
    if (more := len(candidates) - _MAX_CANDIDATES) > 0:
        return DirectoryPhrase.AND_MORE(candidates=shown, more=more)
    return CommonPhrase.VERBATIM(text=shown)


def _ranks(shown: Mapping[str, str]) -> dict[str, int]:
    in_order = sorted(shown, key=lambda each: natural_order(shown[each], each))
    return {each: rank for rank, each in enumerate(in_order)}


def natural_order(name: str | None, guid: str) -> tuple[bool, list[str], str]:
    """Return a sorting key that puts house 9 before house 10, and what has no name last."""
    padded = [word.zfill(12) if word.isdecimal() else word for word in words(name or "")]
    return name is None, padded, guid
