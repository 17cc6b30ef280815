"""The words of the console's pages for uploading a file."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "title": ("Upload a file", "Загрузка файла"),
    "invite": ("Upload a file", "Загрузить файл"),
    "invite_mended": ("Upload the mended file", "Загрузить исправленный файл"),
    "unnamed": ("A file whose name was erased", "Файл (имя удалено)"),
    "file": ("File", "Файл"),
    "add": {
        "formats": (
            (
                "An Excel or OpenOffice workbook, the portal's own workbook, CSV, a bank's "
                "registry or JSON: up to {megabytes} MB and {records} records."
            ),
            (
                "Таблица Excel или OpenOffice, заполненный шаблон ГИС, CSV, реестр банка или "
                "JSON: до {megabytes} МБ и {records} записей."
            ),
        ),
        "safe": (
            "Nothing is sent until you have seen the result and confirmed it.",
            "Ничего не отправится, пока вы не посмотрите результат и не подтвердите.",
        ),
        "check": ("Check the file", "Проверить файл"),
        "refused": ("The file was not taken: {cause}.", "Файл не принят: {cause}."),
        "org_in_file": ("Not chosen, or named in the file", "Не выбрана или указана в файле"),
        "other_org": ("Another organisation", "Другая организация"),
        "org_guid": (
            "The organisation's id in GIS (orgPPAGUID)",
            "Идентификатор организации в ГИС (orgPPAGUID)",
        ),
        "by_headings": ("Tell by the headings", "Определить по заголовкам"),
        "templates": ("Blank templates", "Пустые шаблоны"),
        "templates_hint": (
            "Your own spreadsheet will do too. A template's sample rows are never sent.",
            "Подойдёт и ваша собственная таблица. Строки-образцы из шаблона не отправляются.",
        ),
    },
    "recent": {
        "title": ("Recent uploads", "Последние загрузки"),
        "empty": ("No file has been uploaded lately.", "Недавних загрузок нет."),
        "when": ("When", "Когда"),
        "who": ("Who", "Кто"),
        "records": ("Records", "Записей"),
        "refused": ("refused: {count}", "с ошибками: {count}"),
        "purged": (
            "An erasure deleted its unsent rows",
            "Неподанные строки удалены при стирании данных",
        ),
        "stages": {
            "draft": ("Not confirmed", "Не подтверждён"),
            "submitting": ("Not yet all submitted", "Подан не весь"),
            "submitted": ("Submitted", "Подан"),
        },
    },
    "form": {
        "title": ("How to read the file", "Как читать файл"),
        "problem": ("Before it can be checked", "Нужно уточнить"),
        "asked": (
            "The rows lack what is marked below. Give it once for the whole file.",
            "В строках не хватает того, что отмечено ниже. Укажите это один раз для всего файла.",
        ),
        "needed": ("needed", "нужно указать"),
        "house_hint": (
            "Its address or FIAS GUID. It serves the rows that name no house.",
            "Адрес или код ФИАС. Действует для строк, где дом не указан.",
        ),
        "for_all_rows": ("{title}, for all rows", "{title} — для всех строк"),
        "rare": ("More settings", "Дополнительно"),
        "another_value": ("One value for all rows", "Одно значение для всех строк"),
        "value": ("Value", "Значение"),
        "layout": ("Layout of a file with no header", "Формат файла без заголовков"),
        "other_operation": (
            "Another of GIS's imports, by its name",
            "Другая операция импорта ГИС, по названию",
        ),
        "remembering": (
            "Your choices are remembered for this organisation and kind of data.",
            "Ваш выбор запомнится для этой организации и этого вида сведений.",
        ),
        "choose": ("— choose —", "— выберите —"),
        "by_heading": ("By its heading", "По заголовку"),
        "ignore": ("Leave it out", "Пропустить столбец"),
    },
    "columns": {
        "title": ("Columns", "Столбцы"),
        "theirs": ("In the file", "В файле"),
        "example": ("Example", "Пример"),
        "ours": ("Read as", "Читается как"),
        "unsent": ("not sent", "не отправляется"),
        "ignored": ("left out", "пропущен"),
        "unknown": ("unknown", "неизвестный"),
        "empty": ("unknown, and empty", "неизвестный, пустой"),
        "remembered": ("remembered", "как в прошлый раз"),
        "chosen": ("your choice", "ваш выбор"),
        "all": ("All columns: {count}", "Все столбцы: {count}"),
    },
    "preview": {
        "title": ("Check before sending", "Проверка перед отправкой"),
        "unsent": (
            "Nothing has been sent. Checked at {time}; the file is kept until {until}.",
            "Пока ничего не отправлено. Проверено {time}, файл хранится до {until}.",
        ),
        "recognised": ("What was recognised", "Что распознано"),
        "change": ("Change", "Изменить"),
        "questions": (
            "Some rows lack what you can give once for the whole file.",
            "В части строк не хватает того, что можно указать один раз для всего файла.",
        ),
        "answer": ("Give it", "Указать"),
        "notes": ("Notes", "Замечания"),
        "first": ("The first {shown} of {count} are shown.", "Показаны первые {shown} из {count}."),
        "where": ("Where", "Где"),
        "old": ("Before", "Было"),
        "new": ("After", "Станет"),
        "cleared": ("will be cleared", "будет удалено"),
        "whatever": ("whatever GIS holds", "то, что есть в ГИС"),
        "more_fields": ("More fields: {count}", "Ещё полей: {count}"),
        "same_values": (
            "The values are the same, and will be sent afresh.",
            "Значения те же, они будут отправлены заново.",
        ),
        "download": ("Download these rows", "Скачать эти строки"),
        "will_send": ("Records to send: {count}.", "Будет отправлено записей: {count}."),
        "will_clear": (
            "Records that lose values in GIS: {count}.",
            "Из них с удалением значений в ГИС: {count}.",
        ),
        "will_skip": (
            "Records with errors, which will not be sent: {count}.",
            "Записей с ошибками, которые не отправятся: {count}.",
        ),
        "nothing": (
            "There is nothing to send in this file.",
            "В этом файле нечего отправлять.",
        ),
        "confirm": ("Send to GIS", "Отправить в ГИС"),
        "confirm_unchanged": ("Confirm", "Подтвердить"),
        "needs_name": ("Type your name.", "Укажите своё имя."),
        "again": ("Check again", "Проверить снова"),
        "not_own": (
            "A user with other rights checked this file. Check it again to send it.",
            "Файл проверял пользователь с другими правами. Чтобы отправить, проверьте его заново.",
        ),
        "discard": ("Delete the file", "Удалить файл"),
        "outdated": (
            "The file has changed since you opened that page. Here is how it stands now.",
            "С тех пор как вы открыли ту страницу, файл изменился. Вот что с ним сейчас.",
        ),
    },
    "effects": {
        "new": ("New", "Новые"),
        "changed": ("Changed", "Изменённые"),
        "cleared": ("Values cleared", "С удалением значений"),
        "unchanged": ("Unchanged", "Без изменений"),
        "still_rejected": ("Rejected before", "Отклонены ранее"),
        "refused": ("With errors", "С ошибками"),
    },
    "meanings": {
        "new": (
            "These have not been submitted before. One that GIS holds already is updated.",
            "Раньше не подавались. Если такая запись уже есть в ГИС, она обновится.",
        ),
        "changed": (
            "They are compared with what was last submitted, and not with GIS itself.",
            "Сравнение идёт с тем, что подавалось в последний раз, а не с самой ГИС.",
        ),
        "cleared": (
            "A value is cleared by «удалить», or by a blank where you sent a value before.",
            (
                "Значение удаляется, если в ячейке написано «удалить» или если раньше вы его "
                "передавали, а теперь его в файле нет."
            ),
        ),
        "unchanged": ("These are not sent again.", "Повторно не отправляются."),
        "still_rejected": (
            (
                "They were rejected, and have not changed, so they are not sent again. Mend them, "
                "or send them again from “Needs attention”."
            ),
            (
                "Были отклонены и не изменились, поэтому повторно не отправятся. Исправьте их или "
                "повторите отправку в разделе «Требует внимания»."
            ),
        ),
        "refused": (
            "These rows are not sent. Mend them, and upload them again.",
            "Эти строки не отправляются. Исправьте их и загрузите снова.",
        ),
    },
    "progress": {
        "by": ("Submitted at {time} by {name}.", "Подан {time}, оператор {name}."),
        "counts": (
            "New or changed records: {new}. Unchanged: {unchanged}.",
            "Новых и изменённых записей: {new}, без изменений: {unchanged}.",
        ),
        "accepted": ("GIS holds {done} of {count}", "В ГИС принято {done} из {count}"),
        "refreshes": ("This page refreshes by itself.", "Страница обновляется сама."),
        "storing": (
            "The file's records are being queued.",
            "Записи из файла ставятся в очередь на отправку.",
        ),
        "cut_short": (
            "Submitting was cut short, and only the records counted here are queued.",
            "Подача прервалась: в очередь попали только записи, посчитанные здесь.",
        ),
        "go_on": ("Submit the rest", "Подать остальное"),
        "purged": (
            (
                "Personal data has been erased since, so this file and its rows with errors were "
                "deleted. To get them back, upload the file again without the erased rows."
            ),
            (
                "После загрузки стирались персональные данные, поэтому сам файл и его строки с "
                "ошибками удалены. Если они нужны, загрузите файл снова, убрав из него стёртые "
                "записи."
            ),
        ),
        "never_sent": ("Not sent to GIS", "В ГИС не отправлялись"),
        "superseded": (
            "These records have been submitted again since. The statuses are their latest.",
            "Эти записи позже подавались снова. Здесь показан статус последней версии.",
        ),
        "erased": ("Erased", "Стёрто"),
        "failed": ("Records to mend: {count}", "Нужно исправить записей: {count}"),
        "failed_hint": (
            "They come in the file's own columns, with the reason in the last.",
            "Они скачаются в тех же столбцах, что в вашем файле, с причиной в последнем.",
        ),
        "download": ("Download for mending", "Скачать для исправления"),
    },
}

CONSOLE_FILES = PhraseTable("console.files", _ENTRIES)
