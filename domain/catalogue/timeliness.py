"""What is said about deadline rules and about a house's report."""

from gisrelay.domain.catalogue.text import Entries, Phrase, PhraseTable


class DeadlinePhrase(Phrase):
    """Problems with a deadline rule, or with asking for a report."""

    NOT_RULES = (
        "must be a list of rules, each under its own [[deadlines]]",
        "нужен список правил, каждое под своим заголовком [[deadlines]]",
    )
    NO_MONTHS = (
        "must be an import whose records are for a month; {hint}",
        "нужна операция, записи которой относятся к месяцу; {hint}",
    )
    NOT_A_DAY = (
        'must be a day of the month from 1 to 31, or "last"',
        'нужно число месяца от 1 до 31 или "last"',
    )
    NOT_MONTHS_AFTER = (
        "must be from 0, for the record's own month, to {most}",
        "нужно число от 0 (месяц самой записи) до {most}",
    )
    NOT_A_ZONE = (
        "must be a time zone such as Asia/Yekaterinburg; {hint}",
        "нужен часовой пояс, например Asia/Yekaterinburg; {hint}",
    )
    SECOND_RULE = (
        "is for the same operation and months as {other}; give the later one a `since`",
        "относится к той же операции и тем же месяцам, что и {other}; укажите в новом `since`",
    )
    NO_INDEX = (
        (
            "this database has an older format, which has no index of houses and months; "
            "`gisrelay audit rebuild` upgrades it, as any write does"
        ),
        (
            "у базы прежний формат, в котором нет указателя по домам и месяцам; его обновит "
            "команда `gisrelay audit rebuild` или запуск отправки"
        ),
    )
    UNKNOWN_HOUSE = (
        "the organisation has no record in the house {house}",
        "у организации нет ни одной записи по дому {house}",
    )
    SEVERAL_ORGS = (
        "several organisations have records in this house; choose one",
        "по этому дому есть записи нескольких организаций; выберите одну",
    )
    HOUSE_AND_PERIOD = (
        "a house's bundle takes `org`, `house` and `period`, and no other filter",
        "для выписки по дому нужны `org`, `house` и `period`, без других условий",
    )
    NO_RECORDS = (
        "the house has no record of {period}, so there is nothing to prove",
        "за {period} нет ни одной записи, подтверждать нечего",
    )
    NAME_TO_WRITE = (
        "{name}: the name must end in .xlsx or .csv for a table, or in .html for evidence",
        "{name}: имя таблицы должно оканчиваться на .xlsx или .csv, а выписки — на .html",
    )


_ENTRIES: Entries = {
    "title": ("Deadlines and times of placing in GIS", "Сроки размещения сведений в ГИС ЖКХ"),
    "summary": ("Summary", "Сводка"),
    "records": ("Records", "Записи"),
    "no_bill": ("Accounts with no bill", "Счета без платёжного документа"),
    "no_reading": ("Meters with no reading", "Приборы учёта без показаний"),
    "made_at": ("Made", "Составлен"),
    "wrote": ("Wrote {name}.", "Записан файл {name}."),
    "in_all": (
        "{placed} placed of {of}, {missing} missing, {late} past the deadline",
        "размещено {placed} из {of}, не хватает {missing}, с нарушением срока {late}",
    ),
    "counted": (
        (
            "Expected are all that were submitted and not withdrawn or cancelled, with a bill for "
            "each account open in the month and a reading for each live meter, as far as gisrelay "
            "has those accounts and meters."
        ),
        (
            "Ожидается всё поданное, кроме отозванного и отменённого, а также платёжный документ "
            "на каждый открытый в этом месяце лицевой счёт и показания на каждый действующий "
            "прибор учёта — из тех, что загружены в gisrelay."
        ),
    ),
    "about_times": (
        "Times are Moscow's. Acceptance is when gisrelay first learnt that GIS held the record.",
        "Время московское. Время приёма — когда gisrelay впервые узнал, что запись есть в ГИС.",
    ),
    "houseless": (
        "Some of this month's records are in no known house, and so in no report.",
        "У части записей за этот месяц не известен дом, и они не вошли ни в один отчёт.",
    ),
    "kinds": {
        "accounts": ("Accounts", "Лицевые счета"),
        "readings": ("Readings", "Показания"),
        "bills": ("Bills", "Платёжные документы"),
        "payments": ("Payments", "Платежи"),
    },
    "columns": {
        "org": ("Organisation", "Организация"),
        "house": ("House", "Дом"),
        "period": ("Month", "Месяц"),
        "operation": ("Kind", "Вид сведений"),
        "key": ("Record", "Запись"),
        "stored_key": ("Key", "Ключ"),
        "number": ("Number", "Номер"),
        "submitted": ("Submitted for it", "Что подавалось"),
        "status": ("Status", "Статус"),
        "due": ("Deadline", "Срок передачи"),
        "accepted_at": ("Accepted", "Принято ГИС"),
        "timeliness": ("Result", "Итог"),
        "due_by": ("Deadline given by", "Чем задан срок"),
        "remarks": ("Remarks", "Примечания"),
    },
    "due_by": {"rule": ("A rule", "Правилом"), "record": ("The record", "В самой записи")},
    "timeliness": {
        "on-time": ("On time", "В срок"),
        "late": ("Late", "С опозданием"),
        "confirmed-late": ("Confirmed after the deadline", "Подтверждено после срока"),
        "overdue": ("Overdue", "Просрочено"),
        "not-yet-due": ("Not yet due", "Срок не наступил"),
        "no-deadline": ("No deadline", "Срок не задан"),
        "withdrawn": ("Withdrawn", "Отозвано"),
        "cancelled": ("Cancelled unsent", "Отправка отменена"),
    },
    "remarks": {
        "basis": ("Accepted {basis}.", "Принято {basis}."),
        "earlier_due": ("The deadline was put off from {time}.", "Срок перенесён с {time}."),
        "placed_before_at": (
            "An earlier version, since withdrawn or replaced, was accepted {time}.",
            "Прежняя версия, позже отозванная или заменённая, принята {time}.",
        ),
        "corrected_at": ("Last corrected {time}.", "Последнее исправление {time}."),
        "withdrawn_at": ("Withdrawn {time}.", "Отозвано {time}."),
        "earlier_version": (
            "The status is that of a later version, which GIS has not accepted.",
            "Статус относится к более поздней версии, которую ГИС не приняла.",
        ),
        "drifted": ("GIS has since shown other content.", "Позже ГИС показала другие сведения."),
    },
}

REPORT_WORDS = PhraseTable("report", _ENTRIES)
"""The words of a house's report, which the command, the workbook and the console share."""
