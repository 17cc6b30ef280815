"""The console's words for searching, and for the parts of a record's page."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "search": {
        "title": ("Search", "Поиск"),
        "what": ("Number, flat or surname", "Номер, квартира или фамилия"),
        "go": ("Find", "Найти"),
        "nothing": ("Nothing was found", "Ничего не найдено"),
        "hint": (
            (
                "Type the number of an account, a meter or a bill, a unified account number or a "
                "service id, a payer's surname, or a record's key. For a flat, type “flat 12”, "
                "after the house's address if you like. An address or an organisation's name in "
                "full works too, and so does any GUID."
            ),
            (
                "Введите номер лицевого счёта, прибора учёта или платёжного документа, ЕЛС или "
                "идентификатор ЖКУ, фамилию плательщика или ключ записи. Квартиру ищите как "
                "«кв. 12», можно после адреса дома. Подойдёт и адрес или название организации "
                "целиком, и любой GUID."
            ),
        ),
        "by_key_alone": (
            (
                "This database has an older format, so only keys and GIS's ids were searched. "
                "Running gisrelay on it upgrades it."
            ),
            (
                "У базы прежний формат, поэтому поиск шёл только по ключам и идентификаторам ГИС. "
                "Формат обновится, когда на ней будет запущена отправка."
            ),
        ),
        "key": ("key", "ключ"),
    },
    "xml": {
        "left_out": (
            "Elements that are not about this record are left out: {count}.",
            "Пропущено элементов, которые не относятся к этой записи: {count}.",
        ),
        "cut": ("Only the beginning is shown.", "Показано только начало."),
        "first_bytes": (
            (
                "Only the first {count} bytes are shown. Download the whole below, or open a "
                "record to see its own part."
            ),
            (
                "Показаны только первые {count} байт. Весь файл можно скачать ниже, а часть каждой "
                "записи есть на её странице."
            ),
        ),
        "download": ("Download the whole file", "Скачать весь файл"),
    },
    "keys": {
        "meter": ("Meter {number}", "ПУ {number}"),
        "flat": ("Flat {number}", "Помещение {number}"),
        "premises": ("Non-residential premises {number}", "Нежилое помещение {number}"),
        "entrance": ("Entrance {number}", "Подъезд {number}"),
        "lift": ("Lift {number}", "Лифт {number}"),
        "block": ("Block {number}", "Блок {number}"),
        "room": ("Room {number}", "Комната {number}"),
        "room_in": ("{holder}, room {number}", "{holder}, комната {number}"),
        "reading": ("{meter}, {resource}, {month}", "{meter}, {resource}, {month}"),
    },
    "terms": {
        "account": ("Account {text}", "ЛС {text}"),
        "serial": ("Serial number {text}", "Заводской № {text}"),
        "bill": ("Bill {text}", "Документ № {text}"),
        "contract": ("Contract {text}", "Договор № {text}"),
        "flat": ("Flat {text}", "Помещение {text}"),
        "surname": ("{text}", "{text}"),
        "unified account": ("Unified account {text}", "ЕЛС {text}"),
        "gis number": ("Number in GIS {text}", "№ в ГИС {text}"),
    },
}

CONSOLE_RECORDS = PhraseTable("records", _ENTRIES)
