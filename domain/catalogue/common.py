"""Phrases that several areas share."""

from collections.abc import Sequence

from gisrelay.domain.catalogue.text import Phrase, Text


class CommonPhrase(Phrase):
    """Problems that any field can have, and the pieces that join other phrases."""

    DETAIL = "{detail}", "{detail}"
    IN_BRACKETS = " ({detail})", " ({detail})"
    VERBATIM = "{text}", "{text}"  # a host's or a library's own words
    IN_BOTH_LANGUAGES = "{en}{ru:.0}", "{en:.0}{ru}"  # such words, of which one is shown
    AT_FIELD = "{field}: {cause}", "{field}: {cause}"
    BOTH = "{first}; {second}", "{first}; {second}"

    REQUIRED = "is required", "нужно заполнить"
    NOT_AN_OBJECT = "must be an object", "нужен объект"
    NOT_IN_RANGE = (
        "must be a whole number from {least} to {most}",
        "нужно целое число от {least} до {most}",
    )
    TOO_LONG = "is longer than {most} characters", "слишком длинно: допустимо знаков {most}"

    UNKNOWN_FIELD = "unknown field; {hint}", "неизвестное поле; {hint}"
    DID_YOU_MEAN = "did you mean {name}?", "может быть, {name}?"
    EXPECTED_ONE_OF = "expected one of {names}", "допустимы: {names}"
    EXPECTED_ONE_OF_MANY = (
        "expected one of {names} and {more} more",
        "допустимы: {names} и ещё {more}",
    )
    EXPECTED_NONE = "expected none", "здесь ничего не ожидается"

    NOT_A_GUID = "{value} is not a GUID", "{value} — не GUID"
    MALFORMED_GUID = (
        "{value!r} is not a GUID (hexadecimal digits, grouped 8-4-4-4-12)",
        "{value!r} — не GUID (шестнадцатеричные цифры группами 8-4-4-4-12)",
    )
    KEY_TYPE = (
        "must be text or a whole number, not {value}",
        "нужен текст или целое число, а не {value}",
    )
    CONTROL_CHARACTER = (
        "has a control character, or bytes that are not text",
        "содержит управляющий символ или байты, которые не являются текстом",
    )
    NOT_A_DEADLINE = (
        "must be like 2026-12-31 or 2026-12-31T18:00+03:00, not {value!r}",
        "нужна дата или дата и время, например 31.12.2026 18:00, а не {value!r}",
    )
    DEADLINE_YEAR = (
        "must be in the years {first} to {last}; leave it out if there is none",
        "год должен быть от {first} до {last}; если срока нет, оставьте ячейку пустой",
    )


def joined(texts: Sequence[Text]) -> Text:
    """Return the texts as one, with semicolons between them."""
    if len(texts) < 2:
        return texts[0] if texts else CommonPhrase.VERBATIM(text="")
    # Halving keeps the nesting shallow, even for a record with thousands of problems.
    middle = len(texts) // 2
    return CommonPhrase.BOTH(first=joined(texts[:middle]), second=joined(texts[middle:]))
