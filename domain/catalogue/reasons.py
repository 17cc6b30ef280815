"""Phrases for what holds a record or an export up."""

from gisrelay.domain.catalogue.text import Entries, Phrase, PhraseTable


class ReasonPhrase(Phrase):
    """The reasons as the API and the command give them."""

    PARKED = "parked", "отложено после сбоя"
    PAUSED = "paused: {cause}{detail}", "пауза: {cause}{detail}"
    DRIFTED = "GIS now shows otherwise: {fields}", "в ГИС теперь иначе: {fields}"
    OVERTAKEN = (
        "a later version was sent, which the log has lost; submit the record again",
        "была отправлена более поздняя версия, утраченная журналом; подайте запись снова",
    )
    BLOCKED = (
        (
            "needs an operator: GIS refused to end the version that this one replaces, or the "
            "ending could not be sent; mend it and submit both again, `retry` it, or `cancel` "
            "this one"
        ),
        (
            "нужен оператор: ГИС отказалась закрыть версию, которую заменяет эта, или закрытие не "
            "удалось отправить; исправьте его и подайте обе снова, выполните для него `retry` "
            "либо для этой версии `cancel`"
        ),
    )
    REPEATED = (
        (
            "repeats the ending of this key's earlier row, and waits for the next version to show "
            "whether that is meant; `retry` ends the present row too, and `cancel` keeps it"
        ),
        (
            "повторяет закрытие прежнего объекта с этим ключом и ждёт следующей версии, чтобы "
            "стало ясно, нужно ли оно; `retry` закроет и нынешний объект, а `cancel` его оставит"
        ),
    )
    NO_RECIPE = (
        "needs an operator: this cannot be read back, so look in the portal and `resolve`",
        (
            "нужен оператор: это нельзя сверить с ГИС; посмотрите в личном кабинете и выполните "
            "`resolve`"
        ),
    )
    ESCALATED = (
        "needs an operator: GIS holds {finding}",
        "нужен оператор: сверка с ГИС показала «{finding}»",
    )
    LOOKALIKE = (
        (
            "needs an operator: GIS holds {rows}, which may be the same thing; `resolve --same` "
            "or `resolve --new`"
        ),
        (
            "нужен оператор: в ГИС есть {rows}, и это может быть та же запись; `resolve --same` "
            "или `resolve --new`"
        ),
    )
    OTHER_LETTERS = (
        (
            "needs an operator: GIS holds {rows}, which may be the same thing typed in another "
            "alphabet, or with a letter O for a zero; `resolve --same` or `resolve --new`"
        ),
        (
            "нужен оператор: в ГИС есть {rows}, и это может быть та же запись, набранная другим "
            "алфавитом или с буквой О вместо нуля; `resolve --same` или `resolve --new`"
        ),
    )
    WITHHELD = (
        (
            "needs an operator: GIS's export does not give {fields} back whole, so sending would "
            "lose that; give it in the record, or `resolve --overwrite`"
        ),
        (
            "нужен оператор: ГИС выгружает {fields} не полностью, и отправка это сотрёт; укажите "
            "эти сведения в записи или выполните `resolve --overwrite`"
        ),
    )
    UNSEEN = (
        (
            "needs an operator: GIS's export lacks this record's row, so sending may lose what "
            "else it holds; `retry`, or `resolve --overwrite`"
        ),
        (
            "нужен оператор: этой записи нет в выгрузке ГИС, и отправка может стереть остальные "
            "её сведения; `retry` или `resolve --overwrite`"
        ),
    )
    ADDRESSES_UNREAD = (
        (
            "needs an operator: GIS keeps failing to list the contract's addresses, so sending "
            "may delete those that this record does not give; `retry`, or `resolve --overwrite`"
        ),
        (
            "нужен оператор: ГИС никак не выдаёт список адресов договора, и отправка может "
            "удалить те, которых нет в этой записи; `retry` или `resolve --overwrite`"
        ),
    )
    ADDRESSES_AWAITED = (
        "waits until GIS's exports show the contract with all its addresses",
        "ждёт, пока ГИС выгрузит договор со всеми его адресами",
    )
    INCOMPLETE = (
        (
            "needs an operator: GIS's export may lack rows that GIS holds, so it cannot show that "
            "this is new; `retry`, or `resolve --new`"
        ),
        (
            "нужен оператор: в выгрузке ГИС могут быть не все записи, и по ней не видно, новая ли "
            "эта; `retry` или `resolve --new`"
        ),
    )
    HUNG = (
        "GIS has not finished the message, and holds {finding}",
        "ГИС не завершила обработку сообщения; сверка показала «{finding}»",
    )
    UNCHECKED = "awaits a read-back", "ждёт сверки с ГИС"
    NEWER_ITEM = "item {item} waits behind it", "следом ждёт версия {item}"
    CHILD = (
        (
            "waits for {key!r} of {operation}, which was submitted for the row that this ends, "
            "and is not settled"
        ),
        "ждёт итога по записи {key!r} ({operation}), поданной для объекта, который эта закрывает",
    )
    TURN = (
        "waits for {key!r} of {operation}, whose outcome decides what is to be sent",
        "ждёт итога по записи {key!r} ({operation}): от него зависит, что нужно отправить",
    )
    SAME_ROW = (
        (
            "waits for {key!r} of {operation}, which is not settled; sent together, one of the "
            "two could overwrite a row that the other needs"
        ),
        (
            "ждёт итога по записи {key!r} ({operation}): если отправить их вместе, одна может "
            "затереть объект, нужный другой"
        ),
    )
    UPLOAD = (
        "waits for the upload of {name!r}: {progress}",
        "ждёт загрузки файла {name!r}: {progress}",
    )
    PARTS = "{sent} of {parts} parts are sent", "отправлено частей: {sent} из {parts}"
    BOOK = "waits for the reference book {book}", "ждёт справочник {book}"
    READING = (
        "waits while GIS is read by date for many records at once",
        "ждёт выгрузку из ГИС по датам, общую для многих записей",
    )
    PLACE = (
        "waits for {place}, which GIS does not show; submit that, or `retry` once it is there",
        (
            "ждёт объект {place}, которого ГИС не показывает; подайте его или выполните `retry`, "
            "когда он появится"
        ),
    )
    PARENT = (
        "waits for its parent {key!r} of {operation}, which is {status}",
        "ждёт родительскую запись {key!r} ({operation}), её статус — {status}",
    )
    NO_PARENT = (
        "waits for its parent {key!r} of {operation}, which has not been submitted",
        "ждёт родительскую запись {key!r} ({operation}), которая ещё не подана",
    )
    LOST_PARENT = (
        (
            "waits for its parent {key!r} of {operation}, which is {status}, but must be "
            "submitted again after the restore"
        ),
        (
            "ждёт родительскую запись {key!r} ({operation}): её статус — {status}, но после "
            "восстановления её нужно подать снова"
        ),
    )


_FOR_THE_CONSOLE: Entries = {
    ReasonPhrase.PARKED.code: (
        "Set aside after a failure in the program",
        "Отложено из-за сбоя в программе",
    ),
    ReasonPhrase.PAUSED.code: ("Paused: {cause}", "Пауза: {cause}"),
    ReasonPhrase.OVERTAKEN.code: (
        "A later version was sent, which the log has lost. Submit the record again",
        "Была отправлена более поздняя версия, утраченная журналом. Подайте запись снова",
    ),
    ReasonPhrase.BLOCKED.code: (
        "The version that this one replaces could not be ended in GIS",
        "Не удалось закрыть в ГИС версию, которую заменяет эта",
    ),
    ReasonPhrase.REPEATED.code: (
        "This repeats an earlier closing, so it is not sent until that is known to be meant",
        "Повторяет прежнее закрытие и не отправляется, пока не ясно, что оно нужно",
    ),
    ReasonPhrase.DRIFTED.code: (
        "GIS now shows otherwise. {fields}",
        "В ГИС теперь иначе. {fields}",
    ),
    ReasonPhrase.NO_RECIPE.code: (
        "This cannot be checked automatically. Look in the GIS portal, and mark the outcome",
        "Автоматически это не проверить. Посмотрите в личном кабинете ГИС и отметьте итог",
    ),
    ReasonPhrase.ESCALATED.code: (
        "Your decision is needed. The check showed: {finding}",
        "Нужно ваше решение. Проверка показала: {finding}",
    ),
    ReasonPhrase.LOOKALIKE.code: (
        "GIS holds something very like it: {rows}. Is that the same thing?",
        "В ГИС уже есть очень похожая запись: {rows}. Это она же?",
    ),
    ReasonPhrase.OTHER_LETTERS.code: (
        (
            "GIS holds {rows}. It differs only in letters that look alike: Russian and Latin, "
            "or O and zero. Is that the same thing?"
        ),
        (
            "В ГИС есть запись {rows}. Отличаются только похожие знаки: русские и латинские "
            "буквы либо О и ноль. Это она же?"
        ),
    ),
    ReasonPhrase.WITHHELD.code: (
        "GIS does not give these details back in full, and sending would erase them: {fields}",
        "ГИС выгружает эти сведения не полностью, и отправка их сотрёт: {fields}",
    ),
    ReasonPhrase.UNSEEN.code: (
        "GIS's export lacks this record, so sending may erase what others have entered in it",
        (
            "Этой записи нет в выгрузке ГИС, поэтому отправка может стереть то, что внесли в "
            "неё другие"
        ),
    ),
    ReasonPhrase.ADDRESSES_UNREAD.code: (
        (
            "GIS keeps failing to list the contract's addresses, so sending may delete those that "
            "this record does not give"
        ),
        (
            "ГИС никак не выдаёт список адресов договора, поэтому отправка может удалить те, "
            "которых нет в этой записи"
        ),
    ),
    ReasonPhrase.ADDRESSES_AWAITED.code: (
        "Waits until GIS shows the contract with all its addresses",
        "Ждёт, пока ГИС выгрузит договор со всеми его адресами",
    ),
    ReasonPhrase.INCOMPLETE.code: (
        "GIS's export may lack records that GIS holds, so it cannot show that this one is new",
        "В выгрузке ГИС могут быть не все записи, поэтому по ней не видно, новая ли эта",
    ),
    ReasonPhrase.HUNG.code: (
        "GIS has not finished the message. The last check showed: {finding}",
        "ГИС не завершила обработку. Последняя проверка показала: {finding}",
    ),
    ReasonPhrase.UNCHECKED.code: ("Waits to be checked against GIS", "Ждёт сверки с ГИС"),
    ReasonPhrase.NEWER_ITEM.code: ("Version {item} waits behind it", "Следом ждёт версия {item}"),
    ReasonPhrase.TURN.code: (
        "Waits for “{key}” ({operation}), whose outcome decides what is to be sent",
        "Ждёт итога по записи «{key}» ({operation}): от него зависит, что нужно отправить",
    ),
    ReasonPhrase.SAME_ROW.code: (
        "Waits for “{key}” ({operation}), which touches the same row",
        "Ждёт итога по записи «{key}» ({operation}): обе затрагивают один объект",
    ),
    ReasonPhrase.CHILD.code: (
        "Waits for “{key}” ({operation}), which must be settled before this closes",
        "Ждёт итога по записи «{key}» ({operation}), прежде чем закрыть объект",
    ),
    ReasonPhrase.UPLOAD.code: (
        "Waits for the file “{name}”. {progress}",
        "Ждёт загрузки файла «{name}». {progress}",
    ),
    ReasonPhrase.PARTS.code: (
        "Parts sent: {sent} of {parts}",
        "Отправлено частей: {sent} из {parts}",
    ),
    ReasonPhrase.BOOK.code: ("Waits for a list from GIS", "Ждёт справочник или список из ГИС"),
    ReasonPhrase.READING.code: ("Waits for an export by date", "Ждёт выгрузку по датам"),
    ReasonPhrase.PLACE.code: (
        "Waits for what GIS does not show: {place}",
        "Ждёт объект, которого нет в ГИС: {place}",
    ),
    ReasonPhrase.PARENT.code: (
        "Waits for “{key}” ({operation}), whose status is “{status}”",
        "Ждёт запись «{key}» ({operation}), её статус — «{status}»",
    ),
    ReasonPhrase.NO_PARENT.code: (
        "Waits for “{key}” ({operation}), which has not been submitted",
        "Ждёт запись «{key}» ({operation}), которая ещё не подана",
    ),
    ReasonPhrase.LOST_PARENT.code: (
        "Waits for “{key}” ({operation}), which must be submitted again after the restore",
        "Ждёт запись «{key}» ({operation}): после восстановления её нужно подать снова",
    ),
}

CONSOLE_REASONS = PhraseTable("console", _FOR_THE_CONSOLE)
"""The same reasons for office staff, who have buttons and no commands."""
