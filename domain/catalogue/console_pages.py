"""The words of the console's pages: navigation, headings, labels and error pages."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_MONTHS = (
    ("January", "январь"),
    ("February", "февраль"),
    ("March", "март"),
    ("April", "апрель"),
    ("May", "май"),
    ("June", "июнь"),
    ("July", "июль"),
    ("August", "август"),
    ("September", "сентябрь"),
    ("October", "октябрь"),
    ("November", "ноябрь"),
    ("December", "декабрь"),
)

_ENTRIES: Entries = {
    "thousands": (",", " "),
    "decimal_mark": (".", ","),
    "months": {f"{number:02}": names for number, names in enumerate(_MONTHS, start=1)},
    "times": {
        "date": ("%Y-%m-%d", "%d.%m.%Y"),
        "second": ("%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S"),
        "minute": ("%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M"),
        "hour": ("%m-%d %H:00", "%d.%m %H:00"),
        "day": ("%m-%d", "%d.%m"),
    },
    "nav": {
        "overview": ("Overview", "Обзор"),
        "attention": ("Needs attention", "Требует внимания"),
        "input_files": ("Upload", "Загрузка"),
        "board": ("Houses", "Дома"),
        "incoming": ("Incoming", "Входящие"),
        "comparing": ("Compare", "Сверка"),
        "pausing": ("Pauses", "Паузы"),
        "skip": ("Skip to the content", "К содержанию"),
        "read_only": ("Viewing only", "Только просмотр"),
        "zone": ("All times are Moscow time.", "Время везде московское."),
        "all_orgs": ("All organisations", "Все организации"),
        "show": ("Show", "Показать"),
        "first": ("To the start", "В начало"),
        "next": ("Next", "Дальше"),
        "switch": ("Switch", "Перейти"),
        "sign_out": ("Sign out", "Выйти"),
        "sign_out_hint": (
            "To come back, you will need the link that gisrelay printed when the console started.",
            "Чтобы войти снова, понадобится ссылка, которую gisrelay напечатал при запуске.",
        ),
    },
    "demo": {
        "banner": (
            "A demo: GIS and the residents are made up, and the deadlines are not the law's.",
            "Демонстрация: ГИС и жители вымышлены, сроки придуманы и взяты не из закона.",
        ),
        "sample": ("Download a file to upload", "Скачать файл для пробной загрузки"),
    },
    "statuses": {
        "accepted": ("Accepted", "Принято"),
        "pending": ("On its way", "В пути"),
        "rejected": ("Rejected", "Отклонено"),
        "unknown": ("Unknown", "Неизвестно"),
        "cancelled": ("Cancelled", "Отменено"),
        "superseded": ("Replaced", "Заменено"),
    },
    "meanings": {
        "accepted": ("GIS holds the data", "Сведения есть в ГИС"),
        "pending": ("Queued, or being processed", "В очереди или в обработке"),
        "rejected": ("To be mended and submitted again", "Нужно исправить и подать снова"),
        "unknown": ("GIS gave no clear answer", "ГИС не дала ясного ответа"),
        "cancelled": ("An operator stopped it before it was sent", "Оператор отменил отправку"),
        "superseded": ("A newer version took its place", "Есть более новая версия"),
    },
    "columns": {
        "record": ("Record", "Запись"),
        "status": ("Status", "Статус"),
        "why": ("Why", "Причина"),
        "since": ("Since", "С какого времени"),
        "org": ("Organisation", "Организация"),
        "house": ("House", "Дом"),
        "operation": ("Kind of data", "Вид сведений"),
        "share": ("Delivered", "Доставлено"),
        "place": ("House and organisation", "Дом и организация"),
        "month": ("Month", "Месяц"),
        "field": ("Field", "Поле"),
        "earliest": ("Earliest deadline", "Ближайший срок"),
        "first": ("Most urgent", "Самые срочные"),
        "due": ("Deadline", "Срок передачи"),
        "accepted_at": ("Accepted", "Принято ГИС"),
    },
    "operations": {
        "fileStore": ("Files", "Файлы"),
        "readings": ("Incoming readings", "Входящие показания"),
        "payments": ("Incoming payments", "Входящие платежи"),
        "debt_requests": ("Requests about debts", "Запросы о задолженности"),
    },
    "places": {
        "house": ("house", "дом"),
        "Entrance": ("entrance", "подъезд"),
        "ResidentialPremises": ("premises", "помещение"),
        "NonResidentialPremises": ("non-residential premises", "нежилое помещение"),
        "LivingRoom": ("room", "комната"),
        "Block": ("block", "блок"),
        "Lift": ("lift", "лифт"),
        "of": ("of", "—"),
        "in": ("in", "—"),
        "entrance": ("entrance", "подъезд"),
        "flat": ("flat", "помещение"),
        "premises": ("non-residential premises", "нежилое помещение"),
        "room": ("room", "комната"),
        "block": ("block", "блок"),
        "lift": ("lift", "лифт"),
        "CurrentValue": ("reading", "показание"),
        "ControlValue": ("control reading", "контрольное показание"),
        "VerificationValue": ("verification", "поверка"),
    },
    "overview": {
        "delivery": {
            "stopped": ("Delivery has stopped", "Отправка стоит"),
            "paused": ("Delivery is paused", "Отправка приостановлена"),
            "partly paused": ("Delivery is partly paused", "Отправка частично приостановлена"),
            "late": ("Deadlines have been missed", "Есть просроченные"),
            "running": ("Delivery is running", "Отправка работает"),
        },
        "may_wait": ("Records may have to wait.", "Записи могут задержаться."),
        "no_worker": ("Delivery is not running.", "Отправка не запущена."),
        "no_worker_hint": (
            "Nothing is sent or checked until your administrator starts it (gisrelay run).",
            (
                "Пока администратор её не запустит (gisrelay run), ничего не отправляется и не "
                "проверяется."
            ),
        ),
        "last_seen": ("It last ran at {time}.", "Последний раз работала {time}."),
        "paused": ("Paused: {cause}.", "Пауза: {cause}."),
        "shared_pause": (
            "It applies to other organisations too, so only your administrator can end it.",
            "Она действует и для других организаций, поэтому снять её может только администратор.",
        ),
        "troubled_elsewhere": (
            "Your other organisations that need attention:",
            "Требуют внимания другие ваши организации:",
        ),
        "since": ("since {time}", "с {time}"),
        "next_probe": ("next try at {time}", "следующая попытка {time}"),
        "more_pauses": ("More pauses: {count}", "Ещё пауз: {count}"),
        "no_more_pauses": ("There are no more pauses.", "Больше пауз нет."),
        "waits": {
            "retry-after": (
                "GIS has asked for no calls until {time}.",
                "ГИС попросила не обращаться к ней до {time}.",
            ),
            "grace": (
                "After a restore, a move or a change of the clock, new work waits until {time}.",
                "После восстановления, переезда или перевода часов новая работа ждёт до {time}.",
            ),
        },
        "cannot_write": (
            "Nothing can be saved, so nothing is sent. Tell your administrator.",
            "Не удаётся ничего сохранить, поэтому отправка стоит. Сообщите администратору.",
        ),
        "overdue": ("Past their deadline: {count}", "Просрочено: {count}"),
        "see_overdue": ("Show them", "Показать просроченные"),
        "tiles_count": (
            "Each record is counted once, by its status now.",
            "Каждая запись посчитана один раз, по её нынешнему статусу.",
        ),
        "chart_counts": (
            "The records that are accepted or rejected now, by when they became so.",
            "Записи, которые сейчас приняты или отклонены, по времени получения этого статуса.",
        ),
        "troubled": (
            "Records that need attention: {count}",
            "Записей, требующих внимания: {count}",
        ),
        "see_why": ("See why, and what to do", "Причины и что делать"),
        "empty": ("Nothing has been submitted yet", "Сведений пока нет"),
        "empty_hint": (
            "Once a file is submitted, this page shows what has reached GIS and what has not.",
            "Когда вы загрузите файл, здесь будет видно, что дошло до ГИС, а что нет.",
        ),
        "deadlines": ("Deadlines", "Сроки"),
        "by_org": ("By organisation", "По организациям"),
        "chart": {
            "hour": ("Records by hour", "Записи по часам"),
            "day": ("Records by day", "Записи по дням"),
        },
    },
    "lists": {
        "lateness": {
            "late": ("Late", "Просрочено"),
            "soon": ("Due in 3 days", "Осталось до 3 дней"),
        },
        "period": ("Got this status from {start} to {end}.", "Статус получен с {start} до {end}."),
        "all_operations": ("All kinds of data", "Все виды сведений"),
        "empty": ("There are no such records.", "Таких записей нет."),
    },
    "sections": {
        "question": ("Waiting for your answer", "Ждут вашего ответа"),
        "unknown": ("Not known whether they arrived", "Неизвестно, дошли ли"),
        "rejected": ("Rejected", "Отклонены"),
        "drift": ("Changed in GIS by others", "Изменены в ГИС не нами"),
        "parked": ("Set aside after a failure", "Отложены из-за сбоя"),
        "waiting": ("Waiting for something else", "Ждут других сведений"),
    },
    "attention": {
        "empty": ("Nothing needs your attention", "Ничто не требует внимания"),
        "empty_hint": (
            (
                "Records that are rejected, unanswered or held up appear here, with what to do "
                "about them."
            ),
            (
                "Здесь появятся отклонённые, оставшиеся без ответа и задержанные записи, с "
                "подсказкой, что делать."
            ),
        ),
        "download": ("Download the rows", "Скачать строки"),
        "download_all": ("Download all rejected rows", "Скачать все отклонённые строки"),
        "such_as": ("for instance", "например"),
        "show_all": ("show all", "показать все"),
        "no_record": ("A message, a file or an export", "Сообщение, файл или выгрузка"),
        "failures": ("Failures in your own accounting program", "Сбои в вашей учётной программе"),
        "failures_hint": (
            (
                "Pass these on to whoever maintains it: gisrelay status shows them all, with the "
                "details. The first few are below."
            ),
            (
                "Передайте их тем, кто её сопровождает: полный список и подробности покажет "
                "gisrelay status. Ниже — первые из них."
            ),
        ),
        "handler": (
            "the handler “{name}” could not take the outcome",
            "обработчик «{name}» не смог принять итог",
        ),
        "outbox": ("the record could not be queued", "запись не удалось поставить в очередь"),
    },
    "record": {
        "detail": ("Technical detail", "Техническая подробность"),
        "held": ("Last version that GIS accepted", "Последняя версия, принятая ГИС"),
        "still_held": (
            "GIS still has version {item}; a later one was cancelled.",
            "В ГИС остаётся версия {item}; отменена более поздняя.",
        ),
        "later_cancelled": (
            "Version {item} was cancelled, and changed nothing in GIS",
            "Версия {item} отменена и ничего в ГИС не изменила",
        ),
        "as_it_was": ("Show the record as it was then", "Показать запись на этот момент"),
        "open": ("Open", "Открыть"),
        "shown_at": ("This is how it stood at {time}.", "Так было на {time}."),
        "not_yet": (
            "At {time} it had not been submitted yet.",
            "На {time} запись ещё не была подана.",
        ),
        "now": ("Back to the present", "К текущему состоянию"),
        "show_xml": ("Show raw XML", "Показать исходный XML"),
        "hide_xml": ("Hide raw XML", "Скрыть исходный XML"),
        "at": ("State at a moment", "Состояние на момент"),
        "evidence": ("Download the evidence", "Скачать выписку"),
        "evidence_hint": (
            "The sealed history in one file, which an inspector can check without your database.",
            "Опечатанная история одним файлом. Проверяющий может проверить её без вашей базы.",
        ),
    },
    "message": {
        "sent": ("Request, bytes: {size}", "Запрос, байт: {size}"),
        "received": ("Reply, bytes: {size}", "Ответ, байт: {size}"),
        "records": ("Records in it: {count}", "Записей в нём: {count}"),
        "read_for": ("Records that it reads: {count}", "Запрошено для записей: {count}"),
        "result": ("This message's result", "Результат этого сообщения"),
        "no_result": ("no result", "результата нет"),
        "today": ("The record now", "Запись сейчас"),
        "states": {
            "new": ("New", "Новое"),
            "ready": ("Ready to send", "Готово к отправке"),
            "sending": ("Being sent", "Отправляется"),
            "polling": ("Awaiting the result", "Ждёт результата"),
            "timed out": ("No result came in time", "Результат не пришёл в срок"),
            "done": ("Finished", "Завершено"),
        },
    },
    "problem": {
        "locked": ("This console is private", "Нужен вход"),
        "title": ("That did not work", "Не получилось"),
        "400": ("The request was not understood.", "Запрос не распознан."),
        "404": ("There is no such page or record.", "Такой страницы или записи нет."),
        "413": (
            "The form holds too much text, so nothing was done.",
            "В форме слишком много текста, поэтому ничего не сделано.",
        ),
        "500": (
            "Something went wrong. Your administrator will find the details in the console's log.",
            "Произошёл сбой. Подробности администратор найдёт в журнале консоли.",
        ),
        "login": (
            "Log in to your application first, with an account that may see this console.",
            "Сначала войдите в своё приложение под учётной записью, которой доступна эта консоль.",
        ),
        "token": (
            (
                "Open the link that gisrelay printed when the console started. It holds the "
                "access token."
            ),
            "Откройте ссылку, которую gisrelay напечатал при запуске консоли: в ней ключ доступа.",
        ),
        "host": (
            (
                "The console does not answer at this address. Use the link that it printed, or "
                "start it with --allow-host."
            ),
            (
                "По этому адресу консоль не отвечает. Откройте напечатанную ею ссылку или "
                "запустите её с --allow-host."
            ),
        ),
        "no_orgs_title": ("You have no organisations yet", "У вас пока нет организаций"),
        "no_orgs": (
            "Ask your administrator to give your account access to the ones that you work with.",
            "Попросите администратора открыть вам доступ к организациям, с которыми вы работаете.",
        ),
        "read_only": (
            "You can look here, but not change anything.",
            "Здесь можно только смотреть, но не изменять.",
        ),
        "stale_form": (
            "This form is out of date, so nothing was done. Open it again.",
            "Форма устарела, поэтому ничего не сделано. Откройте её заново.",
        ),
        "moved_on": (
            "This action no longer fits: the records have moved on.",
            "Это действие уже не подходит: состояние записей изменилось.",
        ),
        "time": ("That date and time were not understood.", "Дата и время не распознаны."),
        "backward_period": (
            "The period ends before it begins.",
            "Конец периода раньше его начала.",
        ),
        "too_many_rows": (
            "A file can have 50,000 rows at most. Choose fewer dates, or one organisation.",
            "В файле может быть не больше 50 000 строк. Сократите период или выберите организацию.",
        ),
        "papers_too_large": (
            (
                "The files have more than 20 MB in all, so no answer was sent. Go back, and choose "
                "smaller ones."
            ),
            (
                "Файлы вместе больше 20 МБ, поэтому ответ не отправлен. Вернитесь назад и выберите "
                "файлы поменьше."
            ),
        ),
        "file_gone": (
            (
                "There is no such upload. A file that is not confirmed is deleted after a day, "
                "and a submitted one's page after 45 days; its records stay."
            ),
            (
                "Такой загрузки нет. Неподтверждённый файл удаляется через сутки, а страница "
                "поданного — через 45 дней; сами записи остаются."
            ),
        ),
        "still_comparing": ("The comparison has not ended yet.", "Сверка ещё не закончена."),
        "pause_is_over": ("That pause has ended already.", "Эта пауза уже снята."),
        "shared_pause": (
            "This pause holds other organisations too, so you cannot end it.",
            "Эта пауза касается и других организаций, поэтому вы не можете её снять.",
        ),
        "unsealed": (
            (
                "There is no sealed history to give yet. Ask your administrator to run gisrelay "
                "audit seal, and then audit verify."
            ),
            (
                "Опечатанной истории пока нет. Попросите администратора выполнить gisrelay audit "
                "seal, а затем audit verify."
            ),
        ),
        "damaged": (
            "The log is damaged here. Ask your administrator to run gisrelay audit verify.",
            (
                "Журнал в этом месте повреждён. Попросите администратора выполнить gisrelay audit "
                "verify."
            ),
        ),
        "database": (
            (
                "The database cannot be used just now. Try again in a minute, then tell your "
                "administrator."
            ),
            "База данных сейчас недоступна. Повторите через минуту, затем сообщите администратору.",
        ),
    },
    "events": {
        "Attached": ("A file was attached.", "Приложен файл."),
        "Wanted": ("The file is to be uploaded.", "Назначена загрузка файла."),
        "Opened": ("GIS is ready for the file's parts.", "ГИС готова принять части файла."),
        "Progressed": (
            "GIS took parts of the file: {parts}.",
            "ГИС приняла частей файла: {parts}.",
        ),
        "Stumbled": ("A step of the upload failed.", "Шаг загрузки файла не удался."),
        "Uploaded": ("GIS holds the whole file.", "Файл загружен в ГИС полностью."),
        "Abandoned": ("The upload was given up.", "Загрузка файла прекращена."),
        "Discarded": ("Our copy of the file was deleted.", "Наша копия файла удалена."),
    },
}

CONSOLE_PAGES = PhraseTable("console", _ENTRIES)
