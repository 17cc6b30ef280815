"""The console's words for an operator's actions, their confirmation and their result."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "actions": {
        "check": {
            "name": ("Check again", "Проверить снова"),
            "effect": (
                "GIS will be asked what it holds. This cannot make a duplicate.",
                "У ГИС будет запрошено, что в ней хранится. Дубль от этого не появится.",
            ),
        },
        "again": {
            "name": ("Send again unchanged", "Отправить без изменений"),
            "effect": (
                (
                    "The same data will be sent as a new version. That helps only if the cause "
                    "has gone, for instance after a correction in the portal. For a record that "
                    "was marked as not in GIS, it risks a duplicate: GIS may yet store the first "
                    "message."
                ),
                (
                    "Те же сведения уйдут как новая версия. Это поможет, только если причина "
                    "устранена, например исправлением в личном кабинете. Для записи с отметкой "
                    "«нет в ГИС» возможен дубль: ГИС ещё может обработать первое сообщение."
                ),
            ),
        },
        "repair": {
            "name": ("Send ours again", "Отправить наши сведения снова"),
            "effect": (
                (
                    "GIS will be read afresh, and the fields that differ will get your values. "
                    "Fields that your data leaves out stay as they are. A meter or a bill that "
                    "has been archived or withdrawn will be placed anew."
                ),
                (
                    "Программа заново прочитает ГИС и запишет ваши значения в поля, которые "
                    "отличаются. Поля, которых нет в ваших сведениях, не изменятся. Архивный "
                    "прибор учёта или отозванный платёжный документ будет размещён заново."
                ),
            ),
        },
        "force": {
            "name": ("Send ours again", "Отправить наши сведения снова"),
            "effect": (
                (
                    "GIS will be read afresh. Where it still differs it will get your values, and "
                    "what it lacks will be placed. Fields that your data leaves out stay as they "
                    "are. A meter or a bill that has been archived or withdrawn will be placed "
                    "anew, but an account that was closed in GIS stays closed."
                ),
                (
                    "Программа заново прочитает ГИС, запишет ваши значения в поля, которые "
                    "отличаются, и разместит то, чего там нет. Поля, которых нет в ваших "
                    "сведениях, не изменятся. Архивный прибор учёта или отозванный платёжный "
                    "документ будет размещён заново, а закрытый в ГИС счёт останется закрытым."
                ),
            ),
        },
        "wake": {
            "name": ("Look again", "Проверить снова"),
            "effect": (
                "What they wait for will be looked for again. If it is there, they will be sent.",
                (
                    "Программа снова поищет то, чего они ждут. Если оно появилось, записи будут "
                    "отправлены."
                ),
            ),
        },
        "unpark": {
            "name": ("Try again", "Попробовать снова"),
            "effect": (
                "Work will go on from where it stopped. This cannot make a duplicate.",
                "Работа продолжится с того места, где остановилась. Дубль от этого не появится.",
            ),
        },
        "resend": {
            "name": ("Force a resend", "Отправить принудительно"),
            "effect": (
                (
                    "This risks duplicates. GIS may already hold the data, or may yet process the "
                    "first message. It would then hold the record twice, and you would have to "
                    "remove one in the portal."
                ),
                (
                    "Есть риск дублей. ГИС могла уже сохранить сведения или ещё обработает первое "
                    "сообщение. Тогда запись окажется в ГИС дважды, и лишнюю придётся убирать в "
                    "личном кабинете."
                ),
            ),
        },
        "cancel": {
            "name": ("Cancel the sending", "Отменить отправку"),
            "effect": (
                "This version will not be sent. It can be submitted again later.",
                "Эта версия не будет отправлена. Позже её можно подать снова.",
            ),
            "behind": (
                (
                    "Only version {item}, the last that waits, will be cancelled. The earlier "
                    "one, which the record's page shows, goes on."
                ),
                (
                    "Будет отменена только версия {item}, последняя в очереди. Более ранняя, "
                    "показанная на странице записи, останется в работе."
                ),
            ),
        },
        "same": {
            "name": ("It is the same", "Это та же запись"),
            "effect": (
                (
                    "The record takes the row that GIS holds, and nothing new is created. That "
                    "row gets your number and your data, and keeps the rest."
                ),
                (
                    "Запись будет связана с той, что уже есть в ГИС, новая не создаётся. Запись в "
                    "ГИС получит ваш номер и ваши данные, остальное сохранится."
                ),
            ),
        },
        "new": {
            "name": ("It is new", "Это новая запись"),
            "effect": (
                (
                    "A new row will be created beside those that GIS holds. If one of them is the "
                    "same thing, GIS will hold it twice."
                ),
                (
                    "В ГИС будет создана ещё одна запись. Если одна из имеющихся — та же самая, "
                    "появится дубль."
                ),
            ),
        },
        "overwrite": {
            "name": ("Send it anyway", "Всё равно отправить"),
            "effect": (
                "GIS will lose the details that it does not show us. gisrelay has no copy of them.",
                "ГИС потеряет сведения, которые не показывает нам. Их копии в gisrelay нет.",
            ),
        },
        "reread": {
            "name": ("Look again", "Проверить снова"),
            "effect": (
                "GIS will be asked what it holds now. If the doubt is gone, the data will be sent.",
                (
                    "У ГИС снова будет запрошена выгрузка. Если сомнение исчезло, данные будут "
                    "отправлены."
                ),
            ),
        },
        "dismiss": {
            "name": ("No longer needed", "Больше не нужна"),
            "effect": (
                (
                    "It will count as cancelled, and will no longer be late or need attention. "
                    "Nothing changes in GIS. It can be submitted again later."
                ),
                (
                    "Запись будет считаться отменённой: перестанет быть просроченной и требовать "
                    "внимания. В ГИС ничего не изменится. Позже её можно подать снова."
                ),
            ),
        },
        "accept": {
            "name": ("Mark as in GIS", "Отметить: есть в ГИС"),
            "effect": (
                (
                    "It will count as accepted on your word, and checks will stop. If you are "
                    "wrong, the data will be missing from GIS and nothing will warn you."
                ),
                (
                    "Запись будет считаться принятой с ваших слов, проверки прекратятся. Если вы "
                    "ошиблись, сведений в ГИС не будет, и никто об этом не предупредит."
                ),
            ),
        },
        "reject": {
            "name": ("Mark as not in GIS", "Отметить: нет в ГИС"),
            "effect": (
                (
                    "It will count as rejected on your word, and checks will stop. If GIS stores "
                    "it later, submitting it again may make a duplicate."
                ),
                (
                    "Запись будет считаться отклонённой с ваших слов, проверки прекратятся. Если "
                    "ГИС сохранит её позже, повторная подача может создать дубль."
                ),
            ),
            "behind": (
                (
                    "It will count as rejected on your word, and version {item}, which waits "
                    "behind it, will be sent at once. If GIS stores the first later, it will hold "
                    "the record twice."
                ),
                (
                    "Запись будет считаться отклонённой с ваших слов, а ожидающая версия {item} "
                    "сразу уйдёт в ГИС. Если ГИС позже сохранит первую, появится дубль."
                ),
            ),
        },
    },
    "confirm": {
        "lookalike": ("Which row of GIS is this record", "Какая из записей ГИС — эта"),
        "selected": ("Records selected", "Выбрано записей"),
        "by": ("Your name", "Ваше имя"),
        "reason": ("Reason", "Причина"),
        "gis_id": (
            "Its id in GIS, from the portal: for most records a GUID of 36 characters",
            "Идентификатор в ГИС, из личного кабинета: обычно GUID из 36 знаков",
        ),
        "understood": (
            "I have looked in the GIS portal, and I accept the risk",
            "Сведения сверены с личным кабинетом ГИС, риск мне понятен",
        ),
        "exactly": (
            (
                "Only what is counted here is affected: whatever appears or changes meanwhile is "
                "left alone."
            ),
            (
                "Действие затронет только посчитанные записи: новые и изменившиеся за это время "
                "останутся как есть."
            ),
        ),
        "logged": ("Your name and reason go into the log.", "Имя и причина попадут в журнал."),
        "cancelled": (
            "This sends the cancelled version {item}, and not the one that GIS holds.",
            "Уйдёт отменённая версия {item}, а не та, что сейчас в ГИС.",
        ),
        "incomplete": (
            "Nothing was done. Please fill in every field.",
            "Ничего не сделано. Заполните все поля.",
        ),
        "refused": ("Nothing was done: {cause}.", "Ничего не сделано: {cause}."),
        "back": ("Go back", "Назад"),
    },
    "done": {
        "done": ("Done: {done} of {count}", "Выполнено: {done} из {count}"),
        "left": (
            "Left alone: {count}. They had changed since you saw them.",
            "Не затронуто: {count}. Они успели измениться.",
        ),
        "skipped": ("It could not be done for: {count}.", "Не удалось выполнить: {count}."),
        "group": ("Now in the group: {count}", "Сейчас в группе: {count}"),
        "more": ("And {count} more.", "И ещё {count}."),
        "record": ("Back to the record", "К записи"),
        "attention": ("What else needs attention", "Что ещё требует внимания"),
    },
}

CONSOLE_ACTIONS = PhraseTable("console", _ENTRIES)
