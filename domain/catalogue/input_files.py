"""Phrases about a file that is handed in through a form, where there are no command-line flags."""

from gisrelay.domain.catalogue.text import PHRASES, Entries, Phrase, PhraseTable, Text


class InputFilePhrase(Phrase):
    """Why a file that was handed in cannot be read."""

    TOO_LARGE = (
        (
            "the file is larger than {most} MB. Split it, for instance by house, or ask your "
            "administrator to submit it with the command gisrelay submit"
        ),
        (
            "файл больше {most} МБ. Разделите его, например по домам, или попросите "
            "администратора подать его командой gisrelay submit"
        ),
    )
    TOO_MANY_RECORDS = (
        (
            "the file has more than {most} records. Split it, for instance by house, or ask your "
            "administrator to submit it with the command gisrelay submit"
        ),
        (
            "в файле больше {most} записей. Разделите его, например по домам, или попросите "
            "администратора подать его командой gisrelay submit"
        ),
    )
    NO_FILE = "no file was chosen", "файл не выбран"
    NEITHER_SHEET_NOR_JSON = (
        (
            "by its name this is no spreadsheet (.xlsx, .xls, .ods, .csv, .txt), and it cannot be "
            "read as JSON either: {cause}"
        ),
        (
            "судя по имени, это не таблица (.xlsx, .xls, .ods, .csv, .txt), и как JSON файл тоже "
            "не читается: {cause}"
        ),
    )
    NO_SUCH_IMPORT = "GIS has no import {name!r:.80}", "в ГИС нет операции импорта {name!r:.80}"
    NOT_SET_UP = (
        "the file cannot be checked here. Show this to your administrator: {detail}",
        "здесь файл нельзя проверить. Покажите администратору это сообщение: {detail}",
    )
    MORE_NOTES = "there are more notes like these", "есть и другие подобные замечания"


# By the code of the phrase that each stands in for.
_FOR_A_FORM: Entries = {
    "reader.kind": ("“{label}”", "«{label}»"),
    "reader.other_kind": (
        (
            "by its headings, it holds {kinds}, and not {wanted}. Choose the right kind, or say "
            "what its columns are"
        ),
        (
            "судя по заголовкам, здесь {kinds}, а не {wanted}. Выберите нужный вид сведений или "
            "укажите, что в столбцах"
        ),
    ),
    "reader.name_the_kind": (
        "it holds {kinds}. Choose one kind now, and upload the file again for each of the others",
        "здесь {kinds}. Выберите один вид сведений, а для остальных загрузите файл ещё раз",
    ),
    "reader.unknown_kind": (
        "its headings do not tell what it holds. Choose the kind of data",
        "по заголовкам не понять, что в файле. Выберите вид сведений",
    ),
    "command.needs_operation": (
        "JSON does not say what it holds. Choose the kind of data",
        "по JSON не понять, что в нём. Выберите вид сведений",
    ),
    "reader.no_header": (
        "no headings such as {examples} were found. Say which of the file's columns these are",
        "не найдены заголовки, такие как: {examples}. Укажите, какие столбцы файла им отвечают",
    ),
    "reader.no_org": (
        "the file names no organisation. Choose one",
        "в файле не указана организация. Выберите её",
    ),
    "api.org_required": (
        "is not in the file; choose the organisation",
        "не указана в файле; выберите организацию",
    ),
    "reader.with_hint": ("“{heading}”", "«{heading}»"),
    "reader.see_template": ("compare it with the template", "сверьтесь с шаблоном"),
    "reader.unknown_columns": (
        (
            "{where}: unknown column {columns}. Say what it holds. Leave it out only if GIS needs "
            "none of its values"
        ),
        (
            "{where}: неизвестный столбец {columns}. Укажите, что в нём. Пропускайте столбец, "
            "только если его значения не нужны в ГИС"
        ),
    ),
    "reader.lacks_column": (
        "{where}: there is no column {headings}. Say which it is, or give one value for all rows",
        (
            "{where}: нет столбца {headings}. Укажите, какой это столбец, или задайте одно "
            "значение для всех строк"
        ),
    ),
    "reader.unjoined_details": (
        (
            "sheet {sheet!r} has no known header with the column {heading!r}, so its rows cannot "
            "be joined to their records. Name its columns as the portal does"
        ),
        (
            "на листе «{sheet}» нет известных заголовков со столбцом «{heading}», и его строки не "
            "связать с записями. Назовите столбцы так, как в шаблоне ГИС"
        ),
    ),
    "reader.two_addresses": (
        (
            "{address!r:.200} is unknown, and the file has {other!r:.200} too, so one house cannot "
            "stand for both. Give each its GUID in a column ФИАС дома"
        ),
        (
            "адрес {address!r:.200} неизвестен, а в файле есть ещё {other!r:.200}, и один дом на "
            "оба не годится. Впишите код каждого в столбец «ФИАС дома»"
        ),
    ),
    "sheet.no_house": (
        (
            "has no value, and GIS finds things only within a house. Fill this column, or give one "
            "house for the whole file"
        ),
        (
            "не заполнено, а ГИС ищет только в пределах дома. Заполните столбец или укажите один "
            "дом для всего файла"
        ),
    ),
    "billsheet.are_needs_included": (
        (
            "say whether the sum for upkeep includes the common needs (yes), or they are to be "
            "added to it (no); one value can serve the whole file"
        ),
        (
            "укажите, входят ли общие нужды в сумму за содержание (да) или их нужно к ней "
            "прибавить (нет); можно задать одно значение для всего файла"
        ),
    ),
    "attachment.no_folder": (
        "a record with an attached file can be submitted only with the command gisrelay submit",
        "запись с вложенным файлом можно подать только командой gisrelay submit",
    ),
}

PhraseTable("on_a_form", _FOR_A_FORM)


def for_a_form(text: Text) -> Text:
    """Return a text that speaks of a form's fields wherever it spoke of a command's flags."""
    values = {
        name: for_a_form(value) if isinstance(value, Text) else value
        for name, value in text.values.items()
    }
    return Text(code if (code := f"on_a_form.{text.code}") in PHRASES else text.code, values)
