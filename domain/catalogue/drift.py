"""Phrases about comparing records with what GIS holds."""

from gisrelay.domain.catalogue.text import Phrase, PhraseTable


class DriftPhrase(Phrase):
    """How GIS differs from a record, or why the two could not be compared."""

    FORCE_AND_ADOPT = (
        "an adoption sends nothing, so it cannot be forced",
        "привязка ничего не отправляет, поэтому её нельзя выполнить принудительно",
    )
    NO_RECIPE = (
        "{operation} has no recipe, so its records cannot be found among what GIS holds",
        "у {operation} нет рецепта, поэтому её записи нельзя найти среди данных ГИС",
    )
    NO_SURVEY = (
        "the recipe of {operation} has no `survey`, so GIS cannot be asked for all of a house",
        "в рецепте {operation} нет `survey`, поэтому у ГИС нельзя запросить весь дом",
    )
    NOT_A_PERIOD = "must be a month, such as 2026-12", "нужен месяц, например 2026-12"
    HAS_NO_HOUSE = (
        "{operation} is about the whole organisation, and takes no house",
        "{operation} относится ко всей организации, и дом не указывается",
    )
    NO_PERIODS = "{operation} does not go by months", "{operation} не делится по месяцам"

    EXPORT_FAILED = "GIS did not give its rows: {errors}", "ГИС не отдала данные: {errors}"
    EXPORT_HELD = "its export is held up: {reason}", "выгрузка задерживается: {reason}"
    EXPORT_RETRIED = "it failed, and is to be tried again", "она не удалась и будет повторена"
    EXPORT_INCOMPLETE = (
        (
            "GIS's export lacks {rows} of the rows that GIS is known to hold, so it cannot show "
            "that any record is missing"
        ),
        (
            "в выгрузке не хватает записей, которые точно есть в ГИС ({rows}), поэтому по ней "
            "нельзя судить, каких записей там нет"
        ),
    )
    HOUSES_INCOMPLETE = (
        "the list of houses may be incomplete: {reason}",
        "список домов может быть неполным: {reason}",
    )
    NO_HOUSES = (
        "no house of the organisation is known; name one with --house",
        "не известен ни один дом организации; укажите его в --house",
    )
    NO_KNOWN_HOUSES = (
        "no house of the organisation is known; `gisrelay houses` asks GIS for them",
        "не известен ни один дом организации; их запрашивает у ГИС команда `gisrelay houses`",
    )
    EXPORT_DENIED = (
        "GIS denied access; check the organisation's rights in the portal",
        "ГИС отказала в доступе; проверьте права организации в личном кабинете",
    )
    EXPORT_PARKED = (
        "its export was set aside after a failure",
        "выгрузка отложена из-за сбоя",
    )
    STOPPED = "the comparison was stopped before this", "сверка остановлена раньше"
    FAILED = "the comparison failed: {error}", "сбой при сверке: {error}"
    MOVED_MEANWHILE = (
        "it got another house or month while GIS was being read",
        "пока шла сверка, у неё изменился дом или месяц",
    )
    ROW_OF_ERASED = (
        "our record of this row was erased, so its data is not kept",
        "наша запись о ней стёрта, поэтому её сведения не сохраняются",
    )
    UNSEEN = (
        "the export does not show it, and is incomplete",
        "в выгрузке её нет, а выгрузка неполная",
    )
    JUST_SENT = (
        "it was sent a moment ago, and exports need not show that yet",
        "она только что отправлена, и выгрузки могут этого ещё не показывать",
    )
    CANNOT_BE_READ_BACK = (
        "it goes without a recipe, so it cannot be found among what GIS holds",
        "она отправляется без рецепта, поэтому её нельзя найти среди данных ГИС",
    )
    PARENT_NOT_ACCEPTED = (
        "it refers to {key!r} of {operation}, which GIS has not accepted from us",
        "она ссылается на запись {key!r} операции {operation}, которую ГИС от нас не принимала",
    )
    ROW_NOT_KNOWN_YET = (
        "it changes or ends the row of an earlier version, which GIS has not accepted yet",
        "она меняет или закрывает запись из прежней версии, которую ГИС ещё не приняла",
    )

    KEY_AGAIN = (
        "the key comes again with other data, and only its last version is compared",
        "ключ повторяется с другими данными, и сверена только последняя версия",
    )
    ROW_AGAIN = (
        "it describes the same row as the key {key!r}, and one GIS row has one key",
        "она описывает ту же запись, что и ключ {key!r}, а у одной записи ГИС один ключ",
    )
    NOTHING_TO_CHANGE = (
        "it changes or ends a row that GIS does not show, so a submit would create none",
        "она меняет или закрывает запись, которой нет в ГИС, поэтому отправка ничего не создаст",
    )

    OTHER_KEY = "this row belongs to the key {key!r}", "эта запись ГИС привязана к ключу {key!r}"
    SEVERAL = "GIS holds {rows} such rows", "в ГИС таких записей: {rows}"

    FLAT = "flat {number}", "помещение {number}"
    ACCOUNT = "account {number}", "ЛС {number}"
    METER = "meter {number}", "ПУ {number}"

    FIELD = "{field}: ours {ours}, GIS {gis}", "{field}: у нас {ours}, в ГИС {gis}"
    NO_VALUE = "none", "нет"
    CONTROL_DIFFERS = (
        "GIS accepted {key!r}, but shows other content: {fields}",
        "ГИС приняла {key!r}, но показывает другое: {fields}",
    )
    CONTROL_LACKS = (
        "GIS accepted {key!r}, but its export did not show that content",
        "ГИС приняла {key!r}, но выгрузка этого не подтвердила",
    )
    CHECK_INCONCLUSIVE = (
        "the record was changed before it could be read back",
        "запись изменилась раньше, чем её удалось сверить",
    )


DIFF_WORDS = PhraseTable(
    "diff",
    {
        "title": ("Comparison", "Сверка"),
        "summary": ("Counts", "Итоги"),
        "gap": ("not compared", "не сверено"),
        "states": {
            "same": ("same", "совпадает"),
            "differs": ("differs", "отличается"),
            "only-ours": ("only ours", "только у нас"),
            "only-gis": ("only in GIS", "только в ГИС"),
            "probably-same": ("probably the same", "вероятно, то же самое"),
        },
        "counts": {"state": ("Result", "Итог"), "records": ("Records", "Записей")},
        "lines": {
            "state": ("Result", "Итог"),
            "house": ("House", "Дом"),
            "key": ("Key", "Ключ"),
            "id": ("GIS id", "Идентификатор в ГИС"),
            "label": ("Known in GIS as", "Обозначение в ГИС"),
            "field": ("Field", "Поле"),
            "ours": ("Ours", "У нас"),
            "gis": ("In GIS", "В ГИС"),
            "note": ("Note", "Примечание"),
        },
    },
)
"""The headings and words of the spreadsheet that `diff` writes."""
