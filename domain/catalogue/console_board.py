"""The console's words for the board and for a house's report, beside those in `timeliness`."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "board": {
        "title": ("Houses in {month}", "Дома за {month}"),
        "of": ("of", "из"),
        "missing": ("{count} missing", "не хватает {count}"),
        "late": ("{count} past the deadline", "с нарушением срока {count}"),
        "address": ("A house's address", "Адрес дома"),
        "empty": (
            "There are no houses yet. A house appears here with its first record.",
            "Домов пока нет. Дом появится здесь вместе с первой его записью.",
        ),
        "houseless": (
            "Some of this month's records are in no known house, and are not counted here.",
            "У части записей за этот месяц не известен дом, и здесь они не учтены.",
        ),
        "houseless_title": ("Records with no house in {month}", "Записи без дома за {month}"),
        "houseless_hint": (
            (
                "These name no house, and their account, meter or bill is no record with a house. "
                "Submit or pull the accounts and meters, and these join their houses. "
                "Up to {most} are shown."
            ),
            (
                "В них не указан дом, а их лицевого счёта, прибора учёта или платёжного документа "
                "нет среди записей с домом. Загрузите лицевые счета и приборы учёта или получите "
                "их из ГИС, и эти записи попадут в свои дома. Показано не больше {most}."
            ),
        ),
        "whole_report": ("The whole report", "Весь отчёт"),
        "shown": {
            "expected": ("all that are expected", "все ожидаемые"),
            "placed": ("placed", "размещённые"),
            "missing": ("missing", "недостающие"),
            "late": ("past the deadline", "с нарушением срока"),
        },
        "nothing": ("There is nothing here for this month.", "За этот месяц здесь ничего нет."),
        "not_submitted": ("Not submitted", "Не подавалось"),
        "workbook": ("Download for Excel", "Скачать для Excel"),
        "evidence": ("Download the evidence", "Скачать выписку"),
        "evidence_hint": (
            "The evidence can be verified without the database, and holds no other house.",
            "Выписка — для проверяющего. Она проверяется без вашей базы; других домов в ней нет.",
        ),
        "by_rule": ("by rule", "по правилу"),
    },
}

CONSOLE_BOARD = PhraseTable("board", _ENTRIES)
