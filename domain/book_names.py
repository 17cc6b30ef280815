"""Finds a reference book's elements by their names, as people write them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from gisrelay.domain.catalogue import LinkPhrase, Text, joined
from gisrelay.domain.directory.names import words
from gisrelay.domain.links import DeadEnd, dead_end
from gisrelay.domain.values import Data

NAME = "Name"
"""The field of a cached element that has its name. It is empty for a mere heading."""

MAX_NAME_LENGTH = 2_000

_MOST_NAMED = 5
_MOST_QUOTED = 200
_NOT_BETWEEN_DIGITS = re.compile(r"(?<!\d) | (?!\d)")


def name_key(name: str) -> str:
    """Return a name without case, spaces, punctuation or ё. Numbers stay apart: 1.5 is not 15."""
    return _NOT_BETWEEN_DIGITS.sub("", " ".join(n for n in words(name) if n.isalnum()))


def is_a_name(text: str) -> bool:
    """Return whether a reference may give that text as a name."""
    is_plain = len(text) <= MAX_NAME_LENGTH and "".join(text.split()).isprintable()
    return is_plain and bool(name_key(text))


class BookNames:
    """The elements of one copy of a book, indexed by name."""

    def __init__(self, elements: Iterable[Data]) -> None:
        self.by_key: dict[str, list[Data]] = defaultdict(list)
        for element in elements:
            if key := name_key(element[NAME]):
                self.by_key[key].append(element)
        only = (same[0] for same in self.by_key.values() if len(same) == 1)
        self._unique = {each["Code"]: each[NAME] for each in only}

    def unique_name(self, code: str) -> str | None:
        """Return the name of the element with that code, unless another element has it too."""
        name: str | None = self._unique.get(code)
        return name if name and is_a_name(name) else None


def matching(key: str, books: Mapping[int, BookNames]) -> list[tuple[int, Data]]:
    """Return each element whose name has that `name_key`, after the number of its book."""
    return [(book, each) for book, names in books.items() for each in names.by_key.get(key, ())]


def refusal(name: str, books: Mapping[int, BookNames]) -> DeadEnd:
    """Return why a name means no one element of those books, with the elements that come near."""
    key, quoted = name_key(name), name[:_MOST_QUOTED]
    if found := matching(key, books):
        is_one_book = len({book for book, _ in found}) == 1
        phrase = LinkPhrase.NAME_OF_SEVERAL if is_one_book else LinkPhrase.NAME_IN_SEVERAL_BOOKS
        return dead_end(phrase(name=quoted, elements=_listed(found)))

    phrase = LinkPhrase.NO_SUCH_NAME if len(books) == 1 else LinkPhrase.NO_SUCH_SERVICE
    cause = phrase(name=quoted, book=", ".join(map(str, books)))
    known = sorted({each for names in books.values() for each in names.by_key})
    nearest = get_close_matches(key[:_MOST_QUOTED], known, _MOST_NAMED, cutoff=0)
    if elements := [each for near in nearest for each in matching(near, books)]:
        cause = LinkPhrase.NEAREST_NAMES(cause=cause, elements=_listed(elements))
    return dead_end(cause)


def _listed(elements: Sequence[tuple[int, Data]]) -> Text:
    return joined(
        [
            LinkPhrase.AN_ELEMENT(name=each[NAME][:_MOST_QUOTED], book=book, code=each["Code"])
            for book, each in elements[:_MOST_NAMED]
        ]
    )
