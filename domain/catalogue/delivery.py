"""Phrases of delivery."""

from gisrelay.domain.catalogue.text import Phrase


class DeliveryPhrase(Phrase):
    """Why gisrelay itself, and not GIS, has rejected a record or given an export up."""

    SEVERAL_ROWS = (
        "it is not clear which row in GIS is this one; put its id in the data",
        "в ГИС несколько похожих записей; укажите GUID нужной",
    )
    NATURAL_KEY_TAKEN = (
        "another row in GIS has this natural key, and is not this record's",
        "в ГИС этот номер уже занят другой записью",
    )
    NO_ROW = (
        "there is nothing to change, end or adopt: neither its key nor its data names a row of GIS",
        "изменять нечего: ни ключ, ни данные этой строки не указывают на запись в ГИС",
    )
    DAMAGED_CONTENT = (
        "its stored content is damaged; submit it again",
        "сохранённое содержимое записи повреждено; подайте её заново",
    )
    NOT_STORED = (
        "GIS kept finishing the message without storing this record",
        "ГИС несколько раз обработала сообщение, но запись не сохранила",
    )
    ERASED = "a record in it was erased", "одна из записей в нём стёрта"

    EXPORT_REPLACED = (
        "a fresh export of the same query has taken its place",
        "вместо этой выгрузки начата новая, по тому же запросу",
    )
    PAGE_REPEATED = (
        "GIS points to a page that it has given already",
        "ГИС указывает на страницу, которую уже отдала",
    )
    TOO_MANY_ROWS = (
        "it has so many rows that reading one by one costs less",
        "строк так много, что дешевле запросить записи по одной",
    )
    DATES_UNTRUSTED = (
        "the export by date has not been seen to list all that we sent",
        "не подтвердилось, что выгрузка по датам содержит всё переданное нами",
    )
    TOO_MANY_PAGES = "there are more than {most} pages", "страниц больше, чем {most}"
    PAGE_FAILED = (
        "page {page} failed, hung or came blank too often",
        "страница {page} слишком часто приходила с ошибкой, пустой или не приходила вовсе",
    )
