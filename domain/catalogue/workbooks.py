"""Phrases about opening a workbook or a file of text, and about the limits on its size."""

from gisrelay.domain.catalogue.text import Phrase


class WorkbookPhrase(Phrase):
    """Why a file cannot be opened or read as rows. The caller puts the file's name first."""

    # Opening
    NO_SUCH_FILE = "No such file or directory", "такого файла нет; проверьте имя и папку"
    EXISTS = (
        "the file exists, and is never replaced; give a new name",
        "такой файл уже есть, и он не заменяется; укажите другое имя",
    )
    IS_A_FOLDER = "Is a directory", "это папка, а не файл"
    NO_PERMISSION = (
        "Permission denied",
        "нет доступа к файлу; проверьте права и закройте его в других программах",
    )
    NAME_TOO_LONG = "File name too long", "слишком длинное имя файла"
    SYSTEM_ERROR = "{cause}", "ошибка при работе с файлом; ответ системы: {cause}"
    IMPOSSIBLE_NAME = (
        "{name!r} is not a possible name for a file",
        "{name!r} — недопустимое имя файла",
    )
    NAME_TO_WRITE = (
        "{name}: the name must end in .xlsx or .csv",
        "{name}: имя файла должно оканчиваться на .xlsx или .csv",
    )

    # Formats
    OTHER_FORMAT = (
        "this kind of file cannot be read; open it in its own program and save it as .xlsx",
        "такой формат не читается; откройте файл в программе, где он создан, и сохраните как .xlsx",
    )
    NOT_A_WORKBOOK = (
        "is an archive or a document, not a workbook; if the workbook is inside, take it out",
        "это архив или документ, а не книга с таблицами; если книга внутри, извлеките её",
    )
    WEB_PAGE = (
        (
            "is a web page (HTML), not a workbook; export it again as .xlsx or .csv, or paste its "
            "table, as text, into a new sheet whose cells are formatted as text. Do not just save "
            "it from Excel, which may drop leading zeros"
        ),
        (
            "это веб-страница (HTML), а не книга Excel; выгрузите данные заново в .xlsx или .csv "
            "либо вставьте таблицу как текст на новый лист с текстовым форматом ячеек. Не "
            "пересохраняйте файл через Excel: могут пропасть нули в начале номеров"
        ),
    )
    PASSWORD = (
        "is protected with a password; open it and save a copy with no password or protection",
        "файл защищён паролем; откройте его и сохраните копию без пароля и защиты книги",
    )
    DAMAGED = (
        "is damaged, or was not copied to its end; export or copy it again",
        "файл повреждён или скопирован не до конца; выгрузите или скопируйте его заново",
    )
    ENTITIES = (
        "declares XML entities, as no spreadsheet program does",
        "в файле объявлены сущности XML, чего не делает ни одна программа для таблиц",
    )

    # Text
    NOT_TEXT = (
        "is not text in UTF-8, UTF-16, Windows-1251 or CP866; export it again as .xlsx",
        "это не текст в UTF-8, UTF-16, Windows-1251 или CP866; выгрузите данные заново в .xlsx",
    )
    STRAY_QUOTE = (
        "row {number} has a quotation mark out of place, or too long a cell",
        "в строке {number} лишняя или незакрытая кавычка либо слишком длинная ячейка",
    )


class LimitPhrase(Phrase):
    """Which limit a file is past."""

    AT = "{place} {limit}", "{place}: {limit}"

    FILE_BYTES = (
        "has more than {most:,} bytes ({mib} MiB), which is the limit",
        "файл больше {mib} МиБ ({most} байт); разделите его на несколько",
    )
    UNPACKED_BYTES = (
        "has more than {most:,} bytes when unpacked ({mib} MiB), which is the limit",
        "в распакованном виде книга больше {mib} МиБ ({most} байт); разделите её на несколько",
    )
    SHEETS = (
        "has more than {most:,} sheets, which is the limit",
        "листов больше, чем допустимо ({most}); разделите книгу на несколько",
    )
    ROWS = (
        "has more than {most:,} rows, which is the limit",
        "строк, считая пустые, больше, чем допустимо ({most}); разделите файл на несколько",
    )
    REPEATED_ROWS = (
        "has more than {most:,} copies of a filled row, which is the limit",
        "копий заполненной строки больше, чем допустимо ({most}); проверьте конец листа",
    )
    COLUMNS = (
        "has more than {most:,} columns, which is the limit",
        "столбцов больше, чем допустимо ({most})",
    )
    CELLS = (
        "has more than {most:,} cells, which is the limit",
        "ячеек, считая пустые, больше, чем допустимо ({most}); разделите файл на несколько",
    )
    MERGED_RANGES = (
        "has more than {most:,} merged ranges, which is the limit",
        "объединений ячеек больше, чем допустимо ({most}); разделите файл на несколько",
    )
    CHARACTERS = (
        "has more than {most:,} characters in all, which is the limit",
        "знаков в ячейках больше, чем допустимо ({most}); разделите файл на несколько",
    )
    CELL_LENGTH = (
        "has more than {most:,} characters in a cell, which is the limit",
        "в ячейке больше знаков, чем допустимо ({most})",
    )
    LINE_LENGTH = (
        "has more than {most:,} characters in a line, which is the limit",
        "в одной строке больше знаков, чем допустимо ({most})",
    )
    FORMAT_LENGTH = (
        "has more than {most:,} characters in a number format, which is the limit",
        "в числовом формате больше знаков, чем допустимо ({most})",
    )

    # No spreadsheet program comes near these.
    SETTINGS_ELEMENTS = (
        "has more than {most:,} XML elements in its styles or other settings, which is the limit",
        "в книге слишком много стилей или других настроек: элементов XML больше {most}",
    )
    TEXT_ELEMENTS = (
        "has more than {most:,} XML elements in its table of texts, which is the limit",
        "в книге слишком много разных текстов: элементов XML больше {most}",
    )
    SHEET_ELEMENTS = (
        "has more than {most:,} XML elements in its sheets, which is the limit",
        "листы книги слишком велики: элементов XML больше {most}",
    )
    ROW_ELEMENTS = (
        "has more than {most:,} XML elements in one row, or outside its rows, which is the limit",
        "книга устроена необычно: в одной строке или вне строк элементов XML больше {most}",
    )
    VALUE_BYTES = (
        "has more than {most:,} bytes in one value, which is the limit",
        "книга устроена необычно: одно значение занимает больше {most} байт",
    )
    XML_DEPTH = (
        "has more than {most:,} levels of XML, which is the limit",
        "книга устроена необычно: уровней вложенности XML больше {most}",
    )
    XML_NAMES = (
        "has more than {most:,} different names in its XML, which is the limit",
        "книга устроена необычно: разных имён в XML больше {most}",
    )
