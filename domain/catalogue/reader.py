"""Phrases about a spreadsheet as a whole, and what the commands say of files."""

from gisrelay.domain.catalogue.text import Phrase


class ReaderPhrase(Phrase):
    """Why a whole file is refused, what was passed over in it, and which rows belong together."""

    # The kind of file
    EMPTY = "is empty", "файл пуст"
    NO_ROWS = "has a header, but no rows to send", "заголовки есть, а строк для отправки нет"
    KIND = "{label} ({name})", "{label} ({name})"
    OTHER_KIND = (
        "by its headings, holds {kinds}, and not {wanted}. Give the right kind, or none",
        (
            "судя по заголовкам, здесь {kinds}, а не {wanted}. Укажите нужный вид или не "
            "указывайте его"
        ),
    )
    NAME_THE_KIND = (
        "holds {kinds}. Say which kind to read, before the file's name",
        "здесь {kinds}. Укажите перед именем файла, что из этого читать",
    )
    UNKNOWN_KIND = (
        (
            "its headings do not tell what it holds. Say that before the file's name, or compare "
            "them with those of `gisrelay template`. Map your own with --column; a file with no "
            "header needs --layout"
        ),
        (
            "по заголовкам не понять, что в файле. Укажите вид записей перед именем файла или "
            "сверьте заголовки с `gisrelay template`. Свои заголовки сопоставьте через --column; "
            "файлу без заголовков нужен --layout"
        ),
    )
    NO_SUCH_KIND = (
        "{name!r:.80} is no kind of records; {hint}",
        "нет вида записей {name!r:.80}; {hint}",
    )
    NO_HEADER = (
        (
            "has no header for {operation}: a row with headings such as {examples}. Map your own "
            "with --column, or describe a file that has none and give --layout"
        ),
        (
            "нет строки заголовков для {operation}, например: {examples}. Свои заголовки "
            "сопоставьте через --column, а файл без заголовков опишите и укажите --layout"
        ),
    )
    NO_ORG = (
        "names no organisation; give its orgPPAGUID as --org, or in a column {heading!r}",
        "не указана организация; задайте её через --org или в столбце «{heading}»",
    )

    # Columns
    WITH_HINT = "{heading!r} ({hint})", "«{heading}» ({hint})"
    SEE_TEMPLATE = "see `gisrelay template {table}`", "см. `gisrelay template {table}`"
    UNKNOWN_COLUMNS = (
        (
            "{where}: unknown column {columns}. Rename it, or say what it is with --column or in "
            "the settings under [sheets.{table}]. Only if GIS needs none of its values, leave it "
            "out with --ignore or sheets.ignore"
        ),
        (
            "{where}: неизвестный столбец {columns}. Переименуйте его или укажите, что в нём: "
            "через "
            "--column или в настройках, в разделе [sheets.{table}]. Только если его значения не "
            "нужны в ГИС, пропустите его через --ignore или sheets.ignore"
        ),
    )
    UNKNOWN_AND_EMPTY = (
        "{where}: the column {heading!r} is unknown, and empty",
        "{where}: столбец «{heading}» неизвестен и пуст",
    )
    NOT_SENT = (
        "{where}: the column {heading!r} is not sent, since GIS's import has no place for it",
        "{where}: столбец «{heading}» не отправляется: в импорте ГИС нет такого поля",
    )
    CELLS_NOT_SENT = (
        "{where}: {heading!r} is not sent, since GIS's import has no place for it in such a line",
        "{where}: «{heading}» не отправляется: у таких строк в импорте ГИС нет этого поля",
    )
    GAVE_WAY = (
        "{where}: {heading!r} is not sent, since GIS takes either that or {other!r}",
        "{where}: «{heading}» не отправляется: ГИС принимает либо это поле, либо «{other}»",
    )
    LACKS_COLUMN = (
        "{where}: the header lacks the column {headings}. If all rows have one value, use --set",
        (
            "{where}: нет столбца {headings}. Если значение одно для всех строк, задайте его "
            "через --set"
        ),
    )
    LACKS_ONE_OF = (
        "{where}: the header lacks the column for one of {headings}",
        "{where}: нужен один из столбцов {headings}",
    )
    NO_SUCH_COLUMN = "there is no column {heading!r}; {hint}", "нет столбца «{heading}»; {hint}"
    BAD_DEFAULT = "the value for the whole file, {cause}", "значение для всего файла, {cause}"
    NOT_FOR_A_WHOLE_FILE = "cannot be the same in all rows", "не может быть общим для всех строк"

    # What is passed over
    HIDDEN_SHEET = (
        "sheet {sheet!r} is hidden, and was not read",
        "лист «{sheet}» скрыт и не прочитан",
    )
    HIDDEN_DETAILS = (
        "sheet {sheet!r} is hidden, but its rows belong to the other sheets' records. Unhide it",
        "лист «{sheet}» скрыт, а его строки относятся к записям других листов. Отобразите его",
    )
    UNJOINED_DETAILS = (
        (
            "sheet {sheet!r} has no known header with the column {heading!r}, so its rows cannot "
            "be joined to their records. Rename its columns, or map them with --column"
        ),
        (
            "на листе «{sheet}» нет известных заголовков со столбцом «{heading}», и его строки не "
            "связать с записями. Переименуйте столбцы или сопоставьте их через --column"
        ),
    )
    SHEET_WITHOUT_HEADER = (
        "sheet {sheet!r} has no header for this, and was not read",
        "на листе «{sheet}» нет известных заголовков, он не прочитан",
    )
    SHEET_NOT_SENT = (
        "{where}: these rows are not sent, since GIS's import has no place for them",
        "{where}: эти строки не отправляются: в импорте ГИС нет таких сведений",
    )
    OTHER_BLOCK = (
        "{where}: the rows below hold {kind}, and were not read",
        "{where}: ниже {kind}, эти строки не прочитаны",
    )
    OTHER_ROWS = (
        "{count} rows are for {operations}, and were not read",
        "не прочитаны строки для {operations}: {count}",
    )
    TITLE = (
        (
            "{where}: what stands above the header in row {header} was taken for a title, and was"
            " not read"
        ),
        "{where}: всё, что выше заголовков в строке {header}, принято за шапку и не прочитано",
    )
    TAKEN_FOR = (
        "{where}: taken for {kind}, and not read",
        "{where}: не прочитано, так как это {kind}",
    )
    A_TOTAL = "a total", "итог"
    A_SIGNATURE = "a signature line", "подпись"
    COLUMN_NUMBERS = "column numbers", "нумерация столбцов"
    A_SAMPLE = "the template's sample", "образец из шаблона"

    # Shapes that would lose rows or move values
    OF_ROW = "{where} {cause}", "{where} {cause}"
    RECORD_ABOVE_HEADER = (
        "looks like a record, but the header is below it, in row {header}",
        "похожа на запись, а заголовки ниже неё, в строке {header}",
    )
    SECOND_TIER = (
        "looks like a second tier of the header; put all headings in one row",
        "похожа на второй ярус заголовков; запишите все заголовки в одну строку",
    )
    SWALLOWED_ROWS = (
        "has a quotation mark that takes the rows below into one cell",
        "содержит кавычку, из-за которой следующие строки попали в одну ячейку",
    )
    SPLIT_NUMBER = (
        (
            "has more cells than the header, as if a comma had split {number}; export the file "
            "again with semicolons, or as .xlsx"
        ),
        (
            "длиннее строки заголовков, будто запятая разбила число {number}; выгрузите файл "
            "заново с точкой с запятой или в .xlsx"
        ),
    )

    TWO_ADDRESSES = (
        (
            "{address!r:.200} is unknown, and the file has {other!r:.200} too, so --house cannot "
            "stand for both. Give each its GUID in a column ФИАС дома"
        ),
        (
            "адрес {address!r:.200} неизвестен, а в файле есть ещё {other!r:.200}, и один --house "
            "на оба не годится. Впишите GUID каждого в столбец «ФИАС дома»"
        ),
    )

    # Records of several rows
    LOST_LINE = (
        "may have lost a line: {where} does not say whose it is",
        "возможно, потеряна строка: не указано, к чему относится {where}",
    )
    TELLS_APART = (
        "must be filled in each of these, to tell their records apart: {rows}",
        "нужно заполнить в каждой строке, иначе не различить записи: {rows}",
    )
    NO_MAIN_ROW = (
        "names no row of the sheet {sheet!r}",
        "на листе «{sheet}» нет строки с таким значением",
    )
    SEVERAL_MAIN_ROWS = (
        "is the same in {rows}, so the other sheets cannot tell them apart",
        "повторяется ({rows}), и неясно, к чему относятся строки других листов",
    )

    # Files with no header
    THE_LAYOUT = "its layout", "описание столбцов"
    NO_LAYOUT = (
        "the settings have no [sheets.layouts.{name}]; {hint}",
        "в настройках нет раздела [sheets.layouts.{name}]; {hint}",
    )
    LAYOUT_OF_NO_KIND = (
        "its layout has the unknown kind of records {name!r}; {hint}",
        "в описании столбцов неизвестный вид записей «{name}»; {hint}",
    )
    NO_CONTROL_LINE = (
        (
            "does not end in a control line, which begins with {mark!r}, so it may be cut short. "
            "Ask for it again"
        ),
        (
            "в конце нет контрольной строки со знаком «{mark}»: файл может быть неполным. "
            "Получите его заново"
        ),
    )
    WRONG_COUNT = (
        "the control line counts {stated} rows, but there are {found}. Ask for the file again",
        "по контрольной строке записей {stated}, а в файле {found}. Получите файл заново",
    )
    WRONG_TOTAL = (
        (
            "the control line has the total {stated}, but the rows make {found}. Ask for the file"
            " again"
        ),
        "в контрольной строке итог {stated}, а по строкам выходит {found}. Получите файл заново",
    )
    TOTAL_UNCHECKED = (
        "the totals cannot be checked, since a sum {cause}",
        "итоги нельзя сверить из-за суммы: {cause}",
    )


class CommandPhrase(Phrase):
    """What the commands that read and write files of records say in the terminal."""

    IN_FILE = "{file}, {where}: {cause}", "{file}, {where}: {cause}"
    LINE = "line {number}", "строка {number}"
    RECORD = "record {number}", "запись {number}"
    READING = "Reading", "Чтение"
    READ_AS = "read as {kind}", "прочитано как {kind}"
    ONLY_FOR_SPREADSHEETS = "{options}: only for spreadsheets", "{options}: только для таблиц"
    ONE_FILE = "give one file at a time", "укажите только один файл"
    NOT_FOR_THE_DEMO = (
        "the demo takes accounts or readings; check any other file with `submit --dry-run`",
        "демонстрация принимает счета и показания; другие файлы проверьте через `submit --dry-run`",
    )
    DEMO_MONTH = (
        (
            "Playing a month in a fake GIS. Its residents and deadlines are made up. "
            "A file to upload is linked at the top of every page."
        ),
        (
            "Разыгрываем месяц в имитаторе ГИС. Жители и сроки в нём вымышлены. "
            "Ссылка на файл для пробной загрузки — вверху каждой страницы."
        ),
    )
    NEEDS_OPERATION = (
        "JSON does not say what it holds; give the operation before the file's name",
        "по JSON не понять, что в нём; укажите операцию перед именем файла",
    )
    NEEDS_EQUALS = "{text!r} has no = in it", "в {text!r} нет знака ="
    KEY_AGAIN = (
        "key {key!r} is also on {earlier}; this is the newer",
        "ключ {key!r} уже был ({earlier}); взята эта, более поздняя запись",
    )
    COUNTS = (
        "{new} new, {unchanged} unchanged, {refused} refused",
        "новых: {new}, без изменений: {unchanged}, не принято: {refused}",
    )
    DRY_RUN = (
        "{requests} requests written to {folder}, {refused} refused",
        "запросов записано в {folder}: {requests}, не принято: {refused}",
    )
    STOPPED = (
        "Stopped after {count} records. Submit the file again.",
        "Остановлено; обработано записей: {count}. Подайте файл снова.",
    )
    TEMPLATE_WRITTEN = (
        "Wrote {file}. Fill it in, then `gisrelay submit {kind} {file} --org GUID`.",
        "Создан {file}. Заполните его и выполните `gisrelay submit {kind} {file} --org GUID`.",
    )
    NONE_REJECTED = (
        "No row is rejected, so nothing was written.",
        "Отклонённых строк нет, файл не создан.",
    )
    REJECTED_WRITTEN = (
        (
            "{count} rejected rows written to {file}\nMend them and submit the file. To send a row "
            "unchanged, use `gisrelay retry`."
        ),
        (
            "Отклонённых записей в {file}: {count}\nИсправьте их и подайте файл. Чтобы отправить "
            "запись без изменений, выполните `gisrelay retry`."
        ),
    )
    CSV_LOSES_ZEROS = (
        "Excel drops a CSV file's leading zeros. To mend it in Excel, write an .xlsx.",
        "Excel теряет ведущие нули в CSV. Чтобы править в Excel, выгрузите .xlsx.",
    )
    PULLED = "Records written to {file}: {count}", "Записей выгружено в {file}: {count}"
    PULLED_MONTH = (
        "Records for {period} written to {file}: {count}",
        "Записей за {period} выгружено в {file}: {count}",
    )
    NOTHING_PULLED = (
        "Nothing could be pulled, so no file was written.",
        "Выгрузить ничего не удалось, файл не создан.",
    )
    READING_GIS = "Reading GIS", "Чтение ГИС"
    TAKEN_UP = (
        "Taking up what was read since {since}; --fresh starts anew.",
        "Чтение, начатое {since}, продолжается; --fresh начнёт его заново.",
    )
    CARRIES_ON = (
        "Stopped. The same command carries on from here.",
        "Остановлено. Та же команда продолжит с этого места.",
    )
    SO_MANY = "{number} {state}", "{state}: {number}"
    OF_HOUSE = "House {house}", "Дом {house}"
    OF_NO_HOUSE = "No house named", "Дом не указан"
    GIS_HOLDS = "GIS holds {row}", "в ГИС есть {row}"
    TO_CLEAR = "(clear)", "(удалить)"
    NO_VALUE = "(none)", "(пусто)"
    DIFF_COLUMNS = "state|key|field|ours|GIS|note", "итог|ключ|поле|у нас|в ГИС|примечание"
    NOTE = "Note", "Примечание"
    NOT_PULLED = "Not pulled", "Не выгружено"
    NOT_COMPARED = "Not compared", "Не сверено"
    HOUSE = "house {house}", "дом {house}"
    KEY = "key {key!r}", "ключ {key!r}"
