"""The catalogue's types: entries in both languages, and `Text`, which is an entry with values.

Code names its entries, as members of a `Phrase` enum. Entries that are picked by a page's template
or by a stored value are in a `PhraseTable`. Both kinds are found in `PHRASES` by their codes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, TypeAlias

Language: TypeAlias = Literal["ru", "en"]

LANGUAGES: tuple[Language, ...] = ("ru", "en")

PHRASES: dict[str, dict[Language, str]] = {}
"""The template in each language for every entry of the catalogue, by the entry's code."""

Entries: TypeAlias = Mapping[str, "tuple[str, str] | Entries"]


class Phrase(Enum):
    """A sentence in English and Russian, with `str.format` placeholders. Call it to fill them.

    Each area of the catalogue is a subclass. The code of `LinkPhrase.TOO_DEEP` is `link.too_deep`.
    """

    def __init__(self, en: str, ru: str) -> None:
        area = type(self).__name__.removesuffix("Phrase")
        self.code = f"{area}.{self.name}".lower()
        PHRASES[self.code] = {"en": en, "ru": ru}

    def __call__(self, **values: "str | int | Text") -> "Text":
        """Return the phrase with values for its placeholders."""
        return Text(self.code, values)


class PhraseTable:
    """Pairs of English and Russian under nested keys. An entry's code is its area and its keys."""

    def __init__(self, area: str, entries: Entries) -> None:
        self._area = area
        self._parts: dict[str, str | PhraseTable] = {}
        for key, entry in entries.items():
            code = f"{area}.{key}"
            if isinstance(entry, tuple):
                PHRASES[code] = {"en": entry[0], "ru": entry[1]}
                self._parts[key] = code
            else:
                self._parts[key] = PhraseTable(code, entry)

    def text(self, key: str) -> "Text":
        """Return the entry under a top-level key."""
        return Text(f"{self._area}.{key}")

    def templates(self, language: Language) -> dict[str, Any]:
        """Return the templates in one language, under the same nested keys."""
        return {
            key: PHRASES[part][language] if isinstance(part, str) else part.templates(language)
            for key, part in self._parts.items()
        }


@dataclass(frozen=True, slots=True)
class Text:
    """Something to tell a user, as a code and values. `str` gives it in English.

    A value may itself be a `Text`, which is then rendered in the same language.
    """

    code: str
    values: "Mapping[str, str | int | Text]" = field(default_factory=dict, hash=False)

    def render(self, language: Language) -> str:
        """Return the sentence in English (`en`) or Russian (`ru`)."""
        values = {
            name: value.render(language) if isinstance(value, Text) else value
            for name, value in self.values.items()
        }
        return PHRASES[self.code][language].format_map(values)

    def __str__(self) -> str:
        return self.render("en")
