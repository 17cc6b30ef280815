"""The console's words for comparing with GIS."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "compare": {
        "title": ("Comparing with GIS", "Сверка с ГИС"),
        "what": (
            (
                "This reads GIS and shows how it differs from what you have submitted. It sends "
                "nothing."
            ),
            (
                "Сверка читает ГИС и показывает отличия от поданных вами сведений. Она ничего не "
                "отправляет."
            ),
        ),
        "all_houses": ("All known houses", "Все известные дома"),
        "type_house": (
            "Type its address or FIAS GUID, or leave this empty for all houses.",
            "Введите адрес или код ФИАС. Пустое поле — все дома.",
        ),
        "month_hint": (
            "The month counts for readings, bills, payments and answers about debts.",
            (
                "Месяц учитывается для показаний, платёжных документов, платежей и ответов о "
                "задолженности."
            ),
        ),
        "start": ("Compare", "Сверить"),
        "no_orgs": ("There is nothing to compare yet", "Сверять пока нечего"),
        "no_orgs_hint": (
            "An organisation can be chosen here once its records have been submitted.",
            "Организацию можно будет выбрать, когда вы подадите её сведения.",
        ),
        "none_yet": (
            "Nothing was compared in the last week.",
            "За последнюю неделю сверок не было.",
        ),
        "recent": ("Recent comparisons", "Последние сверки"),
        "ordered": ("Ordered", "Запрошена"),
        "result": ("Result", "Итог"),
        "to_look_at": ("To look at: {count}", "Нужно проверить: {count}"),
        "all_same": ("All the same", "Всё совпадает"),
        "no_records": ("No records", "Записей нет"),
        "no_records_hint": (
            "Neither you nor GIS have any such records.",
            "Таких сведений нет ни у вас, ни в ГИС.",
        ),
        "stages": {
            "planning": ("Not begun", "Не начата"),
            "reading": ("Not ended", "Не закончена"),
            "stopped": ("Stopped", "Остановлена"),
            "erased": ("The result was deleted", "Результат удалён"),
        },
        "progress": {
            "planning": ("The comparison is being prepared.", "Сверка готовится."),
            "reading": ("Waiting for GIS's data.", "Ждём сведений из ГИС."),
        },
        "holdups": {
            "no worker": (
                "The comparison is waiting: it is made by delivery, which is not running.",
                "Сверка ждёт: её выполняет программа отправки, а она сейчас не работает.",
            ),
            "paused": (
                "The comparison is waiting: work is paused. It goes on once the pause ends.",
                "Сверка ждёт: работа приостановлена. Она продолжится после паузы.",
            ),
        },
        "parts": ("Parts compared: {done} of {count}", "Сверено частей: {done} из {count}"),
        "may_leave": (
            (
                "This page renews itself, and you may close it. GIS can take minutes or days. If "
                "the comparison has not ended by {time}, it is dropped."
            ),
            (
                "Страница обновляется сама, её можно закрыть. ГИС отвечает от нескольких минут до "
                "нескольких дней. Если сверка не закончится до {time}, она будет удалена."
            ),
        ),
        "stop": ("Stop, and show what is ready", "Остановить и показать готовое"),
        "stopped_hint": (
            (
                "The comparison was stopped, so it is incomplete. What it lacks is under “Not "
                "compared”."
            ),
            "Сверка остановлена, поэтому она неполная. Пропущенное — в разделе «Не сверено».",
        ),
        "erased_hint": (
            "Personal data has been erased since, and this result may have held it. Compare again.",
            (
                "После этой сверки стирали персональные данные, а они могли в ней быть. Сверьте "
                "заново."
            ),
        ),
        "ordered_at": ("ordered {time}", "запрошена {time}"),
        "ended_at": ("ended {time}", "закончена {time}"),
        "kept_until": (
            "This is how GIS was when it was read. The result is kept until {time}.",
            "Здесь показано, что было в ГИС на время сверки. Результат хранится до {time}.",
        ),
        "download": ("Download the whole comparison", "Скачать всю сверку"),
        "states": {
            "differs": ("Differ", "Отличаются"),
            "only-ours": ("Only ours", "Только у нас"),
            "only-gis": ("Only in GIS", "Только в ГИС"),
            "probably-same": ("Probably the same", "Похожие"),
            "gap": ("Not compared", "Не сверено"),
            "same": ("Same", "Совпадают"),
        },
        "hints": {
            "differs": (
                (
                    "If your data is right, send it again. If GIS is right, correct your own "
                    "program and submit the record anew."
                ),
                (
                    "Если верны ваши сведения, отправьте их снова. Если верны сведения в ГИС, "
                    "исправьте их у себя в учётной программе и подайте заново."
                ),
            ),
            "only-ours": (
                "GIS has no such records. Some may be on their way, or rejected.",
                "В ГИС таких записей нет. Часть из них может быть ещё в пути или отклонена.",
            ),
            "only-gis": (
                (
                    "You have not submitted these. Someone entered them in the portal, or another "
                    "program did."
                ),
                "Эти записи вы не подавали. Их внесли в личном кабинете или из другой программы.",
            ),
            "probably-same": (
                (
                    "GIS holds something very like these records. Open a record to say whether it "
                    "is the same."
                ),
                "В ГИС есть очень похожие записи. Откройте запись, чтобы ответить, та же ли это.",
            ),
            "gap": (
                "The comparison says nothing about these houses and records.",
                "Об этих домах и записях сверка ничего не говорит.",
            ),
            "same": (
                "GIS holds these as you submitted them.",
                "В ГИС эти записи такие же, как вы подали.",
            ),
        },
        "columns": {
            "ours": ("Ours", "У нас"),
            "gis": ("In GIS", "В ГИС"),
            "note": ("Note", "Примечание"),
        },
        "empty": ("empty", "не заполнено"),
        "in_gis": ("In GIS: {row}", "В ГИС: {row}"),
        "has_changed": ("Changed since, and now:", "Изменилась после сверки, сейчас:"),
        "repair_one": ("Send again", "Отправить снова"),
        "repair_all": ("Send all of ours again", "Отправить все снова"),
        "repaired": ("Sent again: see the result", "Отправлены снова: итог"),
        "back": ("Back to the comparison", "К сверке"),
    },
}

CONSOLE_COMPARING = PhraseTable("console", _ENTRIES)
