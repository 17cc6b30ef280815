"""Phrases about GIS's schemas."""

from gisrelay.domain.catalogue.text import Phrase


class SchemaPhrase(Phrase):
    """Why a record or a query does not fit the schema of its operation."""

    # Fields
    NOT_IN_SCHEMAS = (
        "these schemas have no {element} in {operation}",
        "в этих схемах у {operation} нет {element}",
    )
    PACKAGE_CHANGED = (
        "these schemas have no {element} in {operation}; put the earlier package back, then retry",
        "в этих схемах у {operation} нет {element}; верните прежний пакет и повторите отправку",
    )
    BOOK_REQUIRED = (
        'is required beside `code`, as in {{"book": 2, "code": "1"}}',
        'нужно вместе с `code`, например {{"book": 2, "code": "1"}}',
    )
    TOO_MANY_ENTRIES = "has more than {most} entries", "слишком много элементов; допустимо {most}"
    SET_BY_GISRELAY = "is set by gisrelay; leave it out", "это поле заполняет gisrelay; уберите его"
    GIVE_ONLY_ONE = (
        "is one of several alternatives; leave out all but one of them",
        "из этих полей нужно оставить только одно",
    )
    LACKS_FIELD = "lacks a field: expected {name}", "не хватает поля {name}"
    LACKS_ONE_OF = "lacks a field: expected one of {names}", "не хватает одного из полей {names}"
    FIXED = (
        "can only be {value}; leave it out instead",
        "может быть только {value}; иначе уберите это поле",
    )
    NOT_A_POINTER = (
        "must be the number, from 1, of the entry that it points to",
        "нужен порядковый номер, начиная с 1, того элемента, на который указывает это поле",
    )
    POINTS_PAST_THE_END = (
        "{field} is {number}, but there are {count} {entries}",
        "в {field} стоит {number}, но элементов {entries} всего {count}",
    )

    # Types
    NOT_TEXT = "must be text, not {value}", "нужен текст, а не {value}"
    AN_OBJECT = "an object", "объект"
    A_LIST = "a list", "список"
    NOT_IN_XML = (
        "has the character U+{point}, which XML cannot carry",
        "содержит символ U+{point}, недопустимый в XML",
    )
    NOT_A_BOOLEAN = "must be true or false, not {value}", "нужно true или false, а не {value}"
    NOT_A_NUMBER = (
        "must be a number such as 45.5, not {value}",
        "нужно число, например 45.5, а не {value}",
    )
    NOT_A_WHOLE_NUMBER = "must be a whole number, not {value}", "нужно целое число, а не {value}"
    TOO_MANY_DIGITS = "has more than {most} digits", "слишком много цифр; допустимо {most}"
    NOT_A_DATE = (
        "must be a date such as 2026-12-31, not {value}",
        "нужна дата, например 2026-12-31, а не {value}",
    )
    NOT_A_TIME = (
        "must be a time such as 2026-12-31T09:00:00+03:00, not {value}",
        "нужны дата и время, например 2026-12-31T09:00:00+03:00, а не {value}",
    )

    # Facets. The English is libxml2's, word for word.
    FRACTION_DIGITS = (
        "The value '{value}' has more fractional digits than are allowed ('{limit}')",
        "в '{value}' слишком много знаков после запятой; допустимо {limit}",
    )
    MAX_EXCLUSIVE = (
        "The value '{value}' must be less than '{limit}'",
        "'{value}' слишком велико; нужно меньше {limit}",
    )
    MAX_INCLUSIVE = (
        "The value '{value}' is greater than the maximum value allowed ('{limit}')",
        "'{value}' слишком велико; допустимо не больше {limit}",
    )
    MAX_LENGTH = (
        (
            "The value has a length of '{length}'; this exceeds the allowed maximum length of "
            "'{limit}'"
        ),
        "слишком длинно: знаков {length}, а допустимо {limit}",
    )
    ELEVEN_DIGITS = (
        "The value '{value}' is not accepted by the pattern '[0-9]{{11}}'",
        "в '{value}' должно быть 11 цифр",
    )
    PATTERN = (
        "The value '{value}' is not accepted by the pattern '{pattern}'",
        "'{value}' не подходит под формат ГИС '{pattern}'; проверьте число знаков",
    )
