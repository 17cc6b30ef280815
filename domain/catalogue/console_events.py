"""The console's words for events, their values and a record's fields.

Evidence bundles have their own copy, which is frozen with each format.
"""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "gis_id": ("Id in GIS", "Идентификатор в ГИС"),
    "house": ("House (FIAS)", "Дом (ФИАС)"),
    "version": ("Version", "Версия"),
    "data": ("Content", "Сведения"),
    "history": ("What happened", "Ход обмена"),
    "message": ("Message", "Сообщение"),
    "repeats": (
        "Times in all: {count}, the last at {last}.",
        "Всего раз: {count}, последний — {last}.",
    ),
    "operator": ("Operator:", "Оператор:"),
    "erased": ("(erased)", "(сведения удалены)"),
    "erased_content": (
        "The content was erased. The events remain, and show by whom and when.",
        "Сведения удалены. События сохранены и показывают, кто и когда их удалил.",
    ),
    "event": {
        "Submitted": (
            "Version {item} was submitted for delivery.",
            "Версия {item} поставлена в очередь на отправку.",
        ),
        "Drifted": (
            "An export showed that GIS now has other details than version {item}.",
            "Выгрузка показала, что сведения в ГИС отличаются от версии {item}.",
        ),
        "Reconciled": (
            "An export showed that GIS agrees with version {item} again.",
            "Выгрузка показала, что сведения в ГИС снова совпадают с версией {item}.",
        ),
        "ReadOrdered": (
            "GIS is to be asked what it holds.",
            "Назначен запрос сведений, которые хранятся в ГИС по дому.",
        ),
        "ReadFailed": (
            "The export failed, and shows nothing.",
            "Выгрузка не удалась и ничего не доказывает.",
        ),
        "ReadExtended": (
            "The export lacks the record, so another is needed to explain that.",
            "Записи нет в выгрузке; чтобы понять почему, нужна ещё одна.",
        ),
        "Questioned": (
            "Version {item} waits for an operator's answer: {finding}.",
            "Версия {item} ждёт ответа оператора: {finding}.",
        ),
        "Answered": (
            "The answer for version {item}: {answer}.",
            "Ответ по версии {item}: {answer}.",
        ),
        "Checked": ("Compared with the export: {finding}.", "Сверка с выгрузкой: {finding}."),
        "Batched": (
            "Version {item} was put in a message, with TransportGUID {transport_guid}.",
            "Версия {item} включена в сообщение, TransportGUID {transport_guid}.",
        ),
        "Doubted": (
            "It is not known whether GIS stored version {item}: {doubt}.",
            "Неизвестно, сохранила ли ГИС версию {item}: {doubt}.",
        ),
        "Requeued": (
            "Version {item} is to be sent anew: {setback}.",
            "Версия {item} будет отправлена заново: {setback}.",
        ),
        "Escalated": (
            "Left for an operator to decide: {finding}.",
            "Требуется решение оператора: {finding}.",
        ),
        "Retried": ("Another look was asked for.", "Запрошена повторная проверка."),
        "Settled": (
            "Outcome of version {item}: {status}, {basis}.",
            "Итог по версии {item}: {status}, {basis}.",
        ),
        "Overtaken": (
            "A later version was sent, which the log lost when it was restored from a backup.",
            (
                "Была отправлена более поздняя версия, утраченная при восстановлении журнала из "
                "резервной копии."
            ),
        ),
        "Erased": ("The record's personal data was erased.", "Персональные данные записи удалены."),
        "Created": (
            "Message {message_guid} was made: {stage}.",
            "Создано сообщение {message_guid}: {stage}.",
        ),
        "Sent": ("The message is being sent to GIS.", "Сообщение отправляется в ГИС."),
        "SendFailed": ("No receipt came: {attempt}.", "Квитанция не получена: {attempt}."),
        "Acked": (
            "GIS gave a receipt, with its own id {gis_guid}.",
            "ГИС выдала квитанцию, идентификатор {gis_guid}.",
        ),
        "StateChecked": (
            "GIS was asked for the state: {verdict}.",
            "Запрошен статус обработки: {verdict}.",
        ),
        "TimedOut": (
            "Waiting for the result ended: {lapse}.",
            "Ожидание результата прекращено: {lapse}.",
        ),
        "Completed": ("GIS's answer: {verdict}.", "Ответ ГИС: {verdict}."),
        "Retired": (
            "The message is no longer followed: {reason}.",
            "Сообщение больше не отслеживается: {reason}.",
        ),
        "Purged": (
            "Raw XML of the message was deleted: {reason}.",
            "Исходный XML сообщения удалён: {reason}.",
        ),
        "Rescheduled": ("The due date was changed.", "Срок передачи изменён."),
        "Linked": (
            "The references of version {item} were replaced by GIS's ids.",
            "Ссылки в версии {item} заменены идентификаторами ГИС.",
        ),
        "Deferred": (
            "GIS does not yet show what the record lies in.",
            "ГИС пока не показывает объект, к которому относится запись.",
        ),
    },
    "status": {
        "pending": ("on its way", "в обработке"),
        "accepted": ("accepted by GIS", "принято ГИС"),
        "rejected": ("rejected", "отклонено"),
        "unknown": ("not known", "неизвестно"),
        "cancelled": ("cancelled", "отменено"),
        "superseded": ("superseded", "заменено"),
    },
    "basis": {
        "damage": (
            "before sending, as the stored content cannot be read",
            "до отправки: сохранённые данные не читаются",
        ),
        "result": ("by GIS's answer", "по ответу ГИС"),
        "snapshot": ("by an export before sending", "по выгрузке из ГИС до отправки"),
        "read-back": ("by an export after sending", "по выгрузке из ГИС после отправки"),
        "operator": ("on an operator's word", "по решению оператора"),
        "newer item": ("by a newer version", "более новой версией"),
        "adoption": (
            "as a row that GIS held, by an export",
            "как запись, уже имевшаяся в ГИС, по выгрузке",
        ),
        "reference": (
            "before sending, by a reference that leads nowhere",
            "до отправки, из-за неразрешимой ссылки",
        ),
    },
    "finding": {
        "our content": ("GIS holds this content", "в ГИС хранятся эти сведения"),
        "our content, as before": (
            "GIS holds this content, as it did before",
            "в ГИС хранятся эти сведения, как и до отправки",
        ),
        "our content, as far as it can be compared": (
            "GIS holds this content, as far as it can be compared",
            "в ГИС хранятся эти сведения, насколько их можно сравнить",
        ),
        "nothing": ("GIS does not hold the record", "записи в ГИС нет"),
        "the earlier content": ("GIS holds the earlier content", "в ГИС хранятся прежние сведения"),
        "other content": ("GIS holds other content", "в ГИС хранятся другие сведения"),
        "several matches": (
            "it is not clear which row in GIS is this record",
            "неясно, какая запись в ГИС соответствует этой",
        ),
        "a row that is not this record's": (
            "another row in GIS has this number",
            "этот номер в ГИС занят другой записью",
        ),
        "nothing, but the export may not cover it": (
            "the record is not there, but the export may not cover it",
            "записи нет, но выгрузка могла её не охватить",
        ),
        "perhaps a later version, which the log has lost": (
            "GIS may hold a later version, which the log has lost",
            "в ГИС может храниться более поздняя версия, утраченная журналом",
        ),
        "an equal row, which a lost or erased record may have made": (
            "GIS holds an equal row, which a lost or erased record may have made",
            "в ГИС есть такая же запись; её могла создать утраченная или удалённая запись журнала",
        ),
        "a row that may be the same thing": (
            "GIS holds a row that may be the same thing",
            "в ГИС есть запись, которая может оказаться той же",
        ),
        "more than its export gives back": (
            "GIS holds more than its export gives back",
            "в ГИС больше сведений, чем она выгружает",
        ),
        "rows that its export lacks": (
            "the export lacks rows that GIS is known to hold",
            "в выгрузке нет записей, которые в ГИС точно есть",
        ),
        "what cannot be told, since our copy is damaged": (
            "our copy of the data is damaged",
            "наша копия данных повреждена",
        ),
        "no row to change or adopt": (
            "GIS holds no row to change or adopt",
            "в ГИС нет записи, которую нужно изменить или принять на учёт",
        ),
        "what no export can be asked for": (
            "no export can show whether GIS holds it",
            "выгрузкой нельзя проверить, есть ли запись в ГИС",
        ),
    },
    "answer": {
        "same": ("GIS's row is the same thing", "запись в ГИС — та же"),
        "new": ("it is new", "запись новая"),
        "overwrite": ("send it, whatever GIS loses", "отправить, даже если ГИС что-то потеряет"),
    },
    "doubt": {
        "closed": ("GIS has finished the message", "ГИС завершила обработку сообщения"),
        "open": ("GIS may still process the message", "ГИС ещё может обработать сообщение"),
    },
    "setback": {
        "access denied": ("access was denied", "в доступе было отказано"),
        "batch split": ("in a smaller batch", "в пакете меньшего размера"),
        "not stored": ("GIS did not store it", "ГИС её не сохранила"),
        "not provably stored": (
            "storing it could not be proved",
            "сохранение не удалось подтвердить",
        ),
        "snapshot too old": ("the export had grown old", "выгрузка устарела"),
        "ended meanwhile": (
            "someone else had just ended the row",
            "запись в ГИС только что завершил кто-то другой",
        ),
        "resent by an operator": ("an operator decided so", "по решению оператора"),
    },
    "attempt": {
        "not sent": ("the message did not leave", "сообщение не было отправлено"),
        "ambiguous": ("GIS may have the message", "ГИС могла получить сообщение"),
        "refused": ("GIS refused the message", "ГИС отказала в приёме сообщения"),
    },
    "lapse": {
        "deadline": ("the time allowed ran out", "истёк срок ожидания"),
        "repeated faults": ("GIS kept answering with an error", "ГИС многократно отвечала ошибкой"),
        "unknown to GIS": ("GIS does not know the message", "ГИС не находит сообщение"),
    },
    "reason": {
        "its items moved on": ("no record waits for it", "его результата не ждёт ни одна запись"),
        "never arrived, and its snapshot is too old": (
            "it never reached GIS, and has grown old",
            "оно не дошло до ГИС и устарело",
        ),
        "the log was restored from a backup": (
            "the log was restored from a backup",
            "журнал восстановлен из резервной копии",
        ),
        "it names an erased record": (
            "it names an erased record",
            "в нём упоминается удалённая запись",
        ),
        "it was kept long enough": ("its retention period ended", "истёк срок хранения"),
    },
    "stage": {
        "read": ("an export before sending", "выгрузка перед отправкой"),
        "send": ("an import of data", "передача сведений"),
        "check": ("an export to check the outcome", "выгрузка для проверки результата"),
        "link": ("following references", "подстановка идентификаторов"),
        "compare": ("an export to compare", "выгрузка для сверки"),
        "upload": ("uploading a file", "загрузка файла"),
        "export": ("a page of an export", "страница выгрузки"),
    },
    "verdict": {
        "accepted": ("this record was stored", "запись сохранена"),
        "rejected": ("this record was rejected", "запись отклонена"),
        "denied": ("access denied", "в доступе отказано"),
        "malformed": ("the message's format was refused", "формат сообщения не принят"),
        "interrupted": ("no clear result for this record", "ясного результата по записи нет"),
        "spoiled": ("an error that names no record", "ошибка без указания записи"),
        "failed": ("an error for the whole message", "ошибка по всему сообщению"),
        "exists already": ("GIS has such a record already", "такая запись в ГИС уже есть"),
        "ended already": ("GIS has ended this record already", "эта запись в ГИС уже закрыта"),
        "partly stored": (
            "some parts of this record were stored, and others rejected",
            "часть этой записи сохранена, а часть отклонена",
        ),
    },
    "signature": {
        "none": ("The reply was not signed.", "Ответ не подписан."),
        "unchecked": ("The reply's signature was not checked.", "Подпись ответа не проверялась."),
        "valid": (
            (
                "The reply bore a valid signature of {signer}; no certificate was pinned to "
                "compare it with."
            ),
            (
                "Ответ заверен верной подписью: {signer}; закреплённого сертификата для сверки не "
                "было."
            ),
        ),
        "valid and pinned": (
            "The reply bore a valid signature of the pinned certificate {signer}.",
            "Ответ заверен верной подписью закреплённого сертификата: {signer}.",
        ),
        "invalid": (
            "The reply's signature was not valid, so the reply was ignored.",
            "Подпись ответа неверна, поэтому ответ не учтён.",
        ),
        "valid, but not pinned": (
            "The reply was signed by {signer}, which is not pinned, so it was ignored.",
            "Ответ подписан незакреплённым сертификатом {signer}, поэтому не учтён.",
        ),
        "missing": (
            "The reply was not signed, so it was ignored.",
            "Ответ не подписан, поэтому не учтён.",
        ),
    },
    "export": {
        "whole": ("the export was received whole", "выгрузка получена полностью"),
        "failed": ("the export failed or is partial", "выгрузка не удалась или неполна"),
    },
    "state": {
        "1": ("received", "получено"),
        "2": ("in progress", "в обработке"),
        "None": ("no answer", "ответ не получен"),
    },
    "detail": {
        "timeout": ("timeout", "истекло время ожидания"),
        "broken connection": ("broken connection", "соединение прервано"),
        "INT002012": ("INT002012: nothing to export", "INT002012: нет объектов для экспорта"),
        "EXP001000": ("EXP001000: an internal error of GIS", "EXP001000: внутренняя ошибка ГИС"),
    },
    "value": {
        "true": ("yes", "да"),
        "false": ("no", "нет"),
    },
    # The labels of the schemas' own fields are shared with the evidence bundle, which holds them.
    "field": {
        "closed": ("Closed, archived or withdrawn", "Закрыта, в архиве или отозвана"),
        "draft": ("Draft", "Черновик"),
        "id": ("Id in GIS", "Идентификатор в ГИС"),
        "Kind": ("Kind of meter", "Вид прибора учёта"),
        "Places": ("Where it is installed", "Где установлен"),
        "kopecks": ("Sum, in kopecks", "Сумма, коп."),
        "ours": ("Reported by us", "Передан нами"),
        "status": ("State of the answer", "Состояние ответа"),
    },
    "choice": {
        "status": {
            "Sent": ("sent", "отправлен"),
            "NotSent": ("not sent", "не отправлен"),
            "AutoGenerated": ("made by GIS itself", "сформирован ГИС автоматически"),
        },
    },
}

CONSOLE_EVENTS = PhraseTable("history", _ENTRIES)
