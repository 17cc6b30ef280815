"""Phrases about files of JSON, and about attachments."""

from gisrelay.domain.catalogue.text import Phrase


class JsonPhrase(Phrase):
    """Why a line, a file or a cell of JSON cannot be read."""

    LINE_TOO_LONG = (
        "is longer than {most} characters; one record a line",
        "длиннее {most} знаков; в строке должна быть одна запись",
    )
    EMPTY_QUERY = (
        "is empty; a query with no fields is {{}}",
        "пусто; запрос без полей записывается как {{}}",
    )
    UNDECODABLE = (
        "has text that was lost in decoding; save the file as UTF-8 from its source",
        "часть текста потеряна из-за кодировки; заново сохраните файл в UTF-8",
    )
    TOO_DEEP = (
        "is nested too deeply, or has a number that is too long",
        "слишком глубокая вложенность или слишком длинное число",
    )
    GIVEN_TWICE = "is given twice", "указано дважды"
    MALFORMED = (
        "is not JSON ({cause} at {position}); {advice}",
        "это не JSON ({cause}, {position}); {advice}",
    )
    EXPECTING_VALUE = "Expecting value", "ожидается значение"
    EXPECTING_NAME = (
        "Expecting property name enclosed in double quotes",
        "ожидается имя поля в двойных кавычках",
    )
    EXPECTING_COMMA = "Expecting ',' delimiter", "ожидается запятая"
    EXPECTING_COLON = "Expecting ':' delimiter", "ожидается двоеточие"
    UNTERMINATED_STRING = "Unterminated string starting", "не закрыта кавычка"
    CONTROL_CHARACTER = "Invalid control character", "перенос строки или табуляция внутри кавычек"
    INVALID_ESCAPE = "Invalid \\escape", "недопустимый знак после \\"
    EXTRA_DATA = "Extra data", "лишний текст после конца"
    UNCLOSED_ARRAY = (
        "the array has no closing bracket, so the file may have been cut short",
        "у массива нет закрывающей скобки: возможно, файл обрезан",
    )
    REST_UNREAD = "nothing after this was read", "всё, что идёт дальше, не прочитано"
    COLUMN = "column {column}", "позиция {column}"
    LINE_AND_COLUMN = "line {line}, column {column}", "строка {line}, позиция {column}"
    ONE_PER_LINE = (
        "each line must be one whole record",
        "в каждой строке должна быть одна целая запись",
    )
    ONE_PER_FILE = "the file must hold one JSON object", "в файле должен быть один объект JSON"
    ONE_PER_CELL = "the cell must hold one JSON object", "в ячейке должен быть один объект JSON"


class AttachmentPhrase(Phrase):
    """Why a file that a record names cannot be attached."""

    NOT_A_STORE = (
        'must name one of GIS\'s file stores, such as "agreements"',
        'нужно имя файлового хранилища ГИС, например "agreements"',
    )
    NOT_A_PATH = "must be a file's path", "нужен путь к файлу"
    NO_FOLDER = (
        "must be a pathlib.Path, unless `files` names the folder that it is in",
        "нужен pathlib.Path, если папка с файлом не указана в `files`",
    )
    NETWORK_PATH = (
        "{path!r:.100} is a network path; give one within the folder",
        "{path!r:.100} — сетевой путь; укажите путь внутри папки",
    )
    OUTSIDE_FOLDER = (
        "{path!r:.100} is outside {folder}; put the file in there",
        "{path!r:.100} лежит вне папки {folder}; положите файл в неё",
    )
    NOT_ORDINARY = "{path} is not an ordinary file", "{path} — не обычный файл"
    TOO_LARGE = (
        "{path} takes the record's files past {most} MiB",
        "вместе с {path} файлы записи занимают больше {most} МиБ",
    )
    UNREADABLE = "{path:.300}: {cause}", "не удалось прочитать {path:.300}: {cause}"
    CHANGED = "{path} changed while it was read", "файл {path} изменился во время чтения"
    EMPTY = "{path} is empty", "файл {path} пуст"
    NOT_BASE64 = (
        "must be the file's content in base64, whole and not empty",
        "нужно содержимое файла в base64, целиком и не пустое",
    )
    NAME_REQUIRED = (
        "is required, with the file's extension, as in act.pdf",
        "нужно имя файла с расширением, например act.pdf",
    )
    NAME_NOT_TEXT = "must be text", "нужен текст"
    BAD_NAME = (
        "must be one line of at most {most} visible characters",
        "нужна одна строка не длиннее {most} видимых знаков",
    )
    BAD_OWN_NAME = (
        "must be one line of at most {most} visible characters; the file's own name is not",
        "нужна одна строка не длиннее {most} видимых знаков; имя самого файла не подходит",
    )
