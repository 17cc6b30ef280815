"""The console's words for incoming readings, payments and debt requests, and for their files."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "incoming": {
        "title": ("Incoming from GIS", "Входящие из ГИС"),
        "feeds": {
            "readings": ("Residents' readings", "Показания жителей"),
            "payments": ("Payments", "Платежи"),
            "debt_requests": ("Debt requests", "Запросы о задолженности"),
        },
        "by": ("Which date counts", "По какой дате отбирать"),
        "by_date": {
            "readings": ("By date of reading", "По дате показания"),
            "payments": ("By date of payment", "По дате платежа"),
            "debt_requests": ("By date of request", "По дате запроса"),
        },
        "by_arrival": ("By date received", "По дате получения"),
        "from": ("from", "с"),
        "to": ("to", "по"),
        "download": ("Download", "Скачать"),
        "none": ("Nothing has come in.", "Пока ничего не поступило."),
        "none_then": ("There is nothing for these dates.", "За эти даты ничего нет."),
        "read_at": ("last read from GIS at {time}", "последний раз получены из ГИС {time}"),
        "never_read": ("not read from GIS yet", "из ГИС ещё ни разу не получены"),
        "last_failed": (
            "{org}: the last try to read GIS failed. It will be made again.",
            "{org}: последний запрос к ГИС не удался. Он будет повторён.",
        ),
        "off": ("Fetching these is not switched on.", "Получение этих сведений не включено."),
        "off_for_some": (
            "Organisations for which these are not fetched: {count}",
            "Организаций, для которых получение не включено: {count}",
        ),
        "off_for": ("Not switched on for", "Не включено для"),
        "how_to_switch_on": (
            (
                "Ask your administrator to list the organisations in gisrelay.toml, and to restart "
                "gisrelay run:"
            ),
            (
                "Попросите администратора перечислить организации в gisrelay.toml и перезапустить "
                "gisrelay run:"
            ),
        ),
        "open": ("Awaiting an answer", "Ждут ответа"),
        "others": ("Answered and older", "С ответом и давние"),
        "columns": {
            "date": ("Date", "Дата"),
            "house": ("House", "Дом"),
            "account": ("Account", "Лицевой счёт"),
            "meter": ("Meter", "Прибор учёта"),
            "resource": ("Resource", "Ресурс"),
            "value": ("Reading", "Показание"),
            "value_2": ("Tariff 2", "Тариф 2"),
            "value_3": ("Tariff 3", "Тариф 3"),
            "entered_by": ("Entered by", "Кто передал"),
            "amount": ("Sum, RUB", "Сумма, руб."),
            "state": ("Annulment", "Аннулирование"),
            "bill": ("Bill", "Платёжный документ"),
            "period": ("Period", "Период"),
            "payer": ("Payer", "Плательщик"),
            "purpose": ("Purpose", "Назначение"),
            "order_id": ("Payment's number", "Номер платежа"),
            "number": ("Request", "Запрос"),
            "due": ("Answer by", "Срок ответа"),
            "address": ("Address", "Адрес"),
            "agency": ("Asked by", "Кто запрашивает"),
            "answer": ("Answer", "Ответ"),
            "received": ("Received", "Получено"),
            "org": ("Organisation", "Организация"),
            "gis_id": ("Id in GIS", "Идентификатор в ГИС"),
        },
        "payment_states": {
            "annulment": ("Annulment", "Аннулирование"),
            "annulled": ("Annulled later", "Позже аннулирован"),
        },
        "request_states": {
            "elsewhere": ("Answered outside gisrelay", "Ответ дан не через gisrelay"),
            "open": ("Not answered", "Нет ответа"),
            "late": ("Not answered in time", "Нет ответа, срок прошёл"),
            "pending": ("Answer on its way", "Ответ в пути"),
            "accepted": ("GIS has the answer", "Ответ принят ГИС"),
            "rejected": ("Answer rejected", "Ответ отклонён"),
            "unknown": ("Not known if the answer arrived", "Неизвестно, дошёл ли ответ"),
        },
    },
    "debt_request": {
        "title": ("Debt request {number}", "Запрос о задолженности № {number}"),
        "open": ("Open the request", "Открыть запрос"),
        "period": ("Period asked about", "За какой период"),
        "sent": ("Date of the request", "Дата запроса"),
        "unanswered": ("No answer has been given here.", "Ответ отсюда не отправлялся."),
        "late": (
            (
                "The deadline has passed, so GIS may refuse an answer. Look in the portal whether "
                "it has one already."
            ),
            (
                "Срок ответа прошёл, и ГИС может его не принять. Проверьте в личном кабинете, нет "
                "ли уже ответа."
            ),
        ),
        "question": (
            "Is there an unpaid debt that a court has confirmed?",
            "Есть ли непогашенная задолженность, подтверждённая судебным актом?",
        ),
        "no_debt": ("There is no debt", "Задолженности нет"),
        "has_debt": ("There is a debt", "Задолженность есть"),
        "revoked": ("The answer is revoked", "Ответ отозван"),
        "debtors": ("If there is a debt: the debtors", "Должники, если задолженность есть"),
        "person": {
            "last_name": ("Surname", "Фамилия"),
            "first_name": ("First name", "Имя"),
            "middle_name": ("Patronymic", "Отчество"),
            "snils": ("SNILS", "СНИЛС"),
        },
        "one_more": ("One more debtor", "Добавить должника"),
        "files": ("Court papers", "Судебные акты"),
        "files_hint": (
            "Optional; at most {most} MB in all.",
            "По желанию, всего не больше {most} МБ.",
        ),
        "choose_again": ("Choose the files again.", "Выберите файлы заново."),
        "description": ("Further information (optional)", "Дополнительная информация (по желанию)"),
        "executor": ("The employee's id in GIS", "Идентификатор сотрудника в ГИС"),
        "executor_hint": (
            (
                "GIS requires the GUID of whoever answers. That of the organisation's last "
                "accepted answer is filled in."
            ),
            (
                "ГИС требует GUID отвечающего сотрудника. Подставляется тот, что был в последнем "
                "принятом ответе организации."
            ),
        ),
        "effect": (
            (
                "The answer is logged under your name. If someone has answered in the portal "
                "meanwhile, theirs stays and yours is not sent."
            ),
            (
                "Ответ попадёт в журнал под вашим именем. Если на запрос уже ответили в личном "
                "кабинете, тот ответ останется, а ваш не будет отправлен."
            ),
        ),
        "send": ("Send the answer", "Отправить ответ"),
        "given_by": ("Answered by {name}", "Кто ответил: {name}"),
        "record": ("The answer's history and evidence", "История ответа и выписка"),
    },
}

CONSOLE_INCOMING = PhraseTable("console", _ENTRIES)
