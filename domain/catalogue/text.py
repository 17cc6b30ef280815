"""The two types of the catalogue: a `Phrase` is an entry, and a `Text` is an entry with values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, TypeAlias

Language: TypeAlias = Literal["ru", "en"]

LANGUAGES: tuple[Language, ...] = ("ru", "en")

PHRASES: dict[str, "Phrase"] = {}
"""Every entry of the catalogue, by its code."""


class Phrase(Enum):
    """A sentence in English and Russian, with `str.format` placeholders. Call it to fill them.

    Each area of the catalogue is a subclass. The code of `LinkPhrase.TOO_DEEP` is `link.too_deep`.
    """

    def __init__(self, en: str, ru: str) -> None:
        area = type(self).__name__.removesuffix("Phrase")
        self.code = f"{area}.{self.name}".lower()
        self.templates = {"en": en, "ru": ru}
        PHRASES[self.code] = self

    def __call__(self, **values: "str | int | Text") -> "Text":
        """Return the phrase with values for its placeholders."""
        return Text(self.code, values)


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
        return PHRASES[self.code].templates[language].format_map(values)

    def __str__(self) -> str:
        return self.render("en")
