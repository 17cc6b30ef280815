"""Phrases about references."""

from gisrelay.domain.catalogue.text import Phrase


class LinkPhrase(Phrase):
    """Why a reference to a record, code, meter or file is malformed, or cannot be followed."""

    TOO_DEEP = "is nested over {most} deep", "вложенность больше {most}"
    NO_OPERATION = (
        'does not say what it refers to; add "operation" beside "ref"',
        'неясно, на что это ссылка; добавьте "operation" рядом с "ref"',
    )
    NUMBER_NEEDS_HOUSE = (
        "a meter's number serves only in a record with context.FIASHouseGuid",
        "номер прибора учёта годится только в записи с context.FIASHouseGuid",
    )
    NOT_ONE_NUMBER = "must be one meter's number", "нужен номер одного прибора учёта"
    NOT_A_BOOK = (
        "must be a reference book's number, such as 2",
        "нужен номер справочника, например 2",
    )
    CODE_REQUIRED = 'is required, as text such as "1.2"', 'нужен код текстом, например "1.2"'
    EVERY_CODE_NEEDS_LIST = (
        "stands for every element, so it needs a list around it",
        "означает все записи справочника, поэтому должно стоять в списке",
    )
    NOT_A_GROUP = "must be NSI or NSIRAO", "нужно NSI или NSIRAO"

    BOOK_NOT_GIVEN = "GIS does not give book {book}", "ГИС не отдаёт справочник {book}"
    NO_ELEMENT = (
        "book {book} has no element in force with the code {code}",
        "в справочнике {book} нет действующего кода {code}",
    )
    SEVERAL_ELEMENTS = (
        "book {book} has several elements in force with the code {code}",
        "в справочнике {book} несколько действующих записей с кодом {code}",
    )
    FILE_REFUSED = "GIS does not take the file {name!r}", "ГИС не принимает файл {name!r}"
    CIRCLE = (
        "it refers to {key!r}, which waits for this record in turn",
        "ссылается на запись {key!r}, которая сама ждёт эту",
    )
    OTHER_HOUSE = (
        "it is for the house {house}, but refers to a part of {other}",
        "указан дом {house}, но помещение или прибор учёта относится к дому {other}",
    )
    OWN_ROW_MISSING = (
        "{place} refers to this record, which GIS does not hold",
        "{place} ссылается на саму эту запись, а её нет в ГИС",
    )
    WRONG_KIND = (
        "{key!r} is a record of {element}, which has no {field}",
        "{key!r} — это {element}, а у такой записи нет {field}",
    )
    NO_SUCH_ID = (
        "GIS gave the record {key!r} no {id}",
        "ГИС не выдала записи {key!r} идентификатор {id}",
    )
