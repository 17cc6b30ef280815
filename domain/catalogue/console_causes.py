"""The console's words for why a record needs attention, and why work is paused."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "causes": {
        "question": {
            "a row that may be the same thing": {
                "title": (
                    "GIS already holds something very like it",
                    "В ГИС уже есть очень похожая запись",
                ),
                "hint": (
                    (
                        "Its number differs only in zeros, case, spaces or letters that look "
                        "alike, or it is an equal payment. Nothing is sent until you say whether "
                        "it is the same thing."
                    ),
                    (
                        "Номер отличается только нулями, регистром, пробелами или похожими "
                        "буквами, либо это такой же платёж. Ничего не отправляется, пока вы не "
                        "скажете, та же это запись или новая."
                    ),
                ),
            },
            "more than its export gives back": {
                "title": (
                    "Sending would erase details that GIS does not show us",
                    "Отправка сотрёт сведения, которые ГИС нам не показывает",
                ),
                "hint": (
                    (
                        "Look the record up in the GIS portal. Add those details to your data and "
                        "submit it again, or agree to lose them."
                    ),
                    (
                        "Найдите запись в личном кабинете ГИС. Добавьте эти сведения в свои "
                        "данные и подайте снова либо согласитесь их потерять."
                    ),
                ),
            },
            "rows that its export lacks": {
                "title": ("GIS's export is incomplete", "Выгрузка ГИС неполная"),
                "hint": (
                    (
                        "It cannot show that these records are new. Look again later, or check "
                        "the GIS portal and say that they are new."
                    ),
                    (
                        "По ней нельзя убедиться, что записи новые. Проверьте позже либо "
                        "посмотрите в личном кабинете ГИС и подтвердите, что они новые."
                    ),
                ),
            },
        },
        "drift": {
            "title": ("GIS now shows other details", "В ГИС теперь другие сведения"),
            "hint": (
                (
                    "GIS had your data, and someone has changed it since. Nothing is overwritten "
                    "by itself. If yours is right, send it again. If GIS's is right, correct your "
                    "data and submit that."
                ),
                (
                    "В ГИС были ваши сведения, но потом их изменили. Само ничего не "
                    "перезаписывается. Если верны ваши, отправьте их снова. Если верны сведения "
                    "ГИС, исправьте свои и подайте их."
                ),
            ),
        },
        "hung": {
            "title": ("GIS has not finished the message", "ГИС не завершила обработку сообщения"),
            "hint": (
                (
                    "The data may still be stored, so do not enter it by hand. It is checked from "
                    "time to time for 30 days, and checking now is safe."
                ),
                (
                    "Сведения ещё могут сохраниться, поэтому не вводите их вручную. Они "
                    "периодически проверяются 30 дней; проверить сейчас безопасно."
                ),
            ),
        },
        "unchecked": {
            "title": ("GIS gave no clear answer", "ГИС не дала ясного ответа"),
            "hint": (
                (
                    "The data will be compared with what GIS holds, and sent again if it is "
                    "missing. This usually ends by itself."
                ),
                (
                    "Сведения будут сверены с ГИС и, если их там нет, отправлены снова. Обычно "
                    "это решается само."
                ),
            ),
        },
        "escalated": {
            "title": ("Your decision is needed", "Нужно ваше решение"),
            "hint": (
                (
                    "Look the record up in the GIS portal. Put it right there and check again, or "
                    "mark the outcome on the record's page."
                ),
                (
                    "Найдите запись в личном кабинете ГИС. Исправьте её там и проверьте снова "
                    "либо отметьте итог на странице записи."
                ),
            ),
        },
        "overtaken": {
            "title": (
                "A later version was lost in a restore",
                "Более поздняя версия утрачена при восстановлении",
            ),
            "hint": (
                "GIS may hold newer data than the log does. Submit the current data again.",
                (
                    "В ГИС могут быть более новые сведения, чем в журнале. Подайте актуальные "
                    "сведения снова."
                ),
            ),
        },
        "rejected": {
            "title": ("GIS rejected the data", "ГИС отклонила сведения"),
            "hint": (
                "Mend the rows, and submit the file again.",
                "Исправьте строки и загрузите их снова.",
            ),
        },
        "refused": {
            "title": ("Stopped after a check against GIS", "Остановлено после сверки с ГИС"),
            "hint": (
                "Compare the rows with the GIS portal, mend them, and submit the file again.",
                "Сравните строки с личным кабинетом ГИС, исправьте их и загрузите снова.",
            ),
        },
        "unlinked": {
            "title": (
                "It refers to something that cannot be used",
                "Ссылка на то, что нельзя использовать",
            ),
            "hint": (
                (
                    "Check the records, reference codes and files that the rows name, and submit "
                    "them again."
                ),
                (
                    "Проверьте записи, коды справочников и файлы, на которые ссылаются строки, и "
                    "подайте их снова."
                ),
            ),
        },
        "declared": {
            "title": (
                "An operator marked it as not in GIS",
                "Оператор отметил, что записи нет в ГИС",
            ),
            "hint": (
                (
                    "If the data should be in GIS, send it again from here: an unchanged row of a "
                    "file is not sent. Look in the portal first, as GIS may yet store the first "
                    "message, and would then hold the record twice."
                ),
                (
                    "Если сведения должны быть в ГИС, отправьте их отсюда: строка файла без "
                    "изменений повторно не уходит. Сначала проверьте личный кабинет: ГИС ещё "
                    "может обработать первое сообщение, и тогда появится дубль."
                ),
            ),
        },
        "blocked": {
            "title": (
                "The earlier version could not be ended",
                "Не удалось закрыть прежнюю версию",
            ),
            "hint": (
                (
                    "Remove the cause that GIS gave, then send it again. Or cancel the new "
                    "version on the record's page."
                ),
                (
                    "Устраните причину, которую назвала ГИС, и отправьте снова. Либо отмените "
                    "новую версию на странице записи."
                ),
            ),
        },
        "repeated": {
            "title": ("The same closing was submitted again", "То же закрытие подано повторно"),
            "hint": (
                (
                    "This key's earlier meter, bill or premises was closed in the same way and "
                    "replaced, so a job may have run twice. To keep the present one, cancel the "
                    "sending. To close it too, send it again."
                ),
                (
                    "Прежний прибор учёта, документ или помещение с этим ключом уже так закрыли и "
                    "заменили: возможно, задание выполнилось дважды. Чтобы сохранить нынешнюю "
                    "запись, отмените отправку. Чтобы закрыть и её, отправьте снова."
                ),
            ),
        },
        "conflict": {
            "title": (
                "It conflicts with another record or version",
                "Противоречит другой записи или версии",
            ),
            "hint": (
                (
                    "Your program submitted it, and it was not sent. Mend what the error names, "
                    "and submit it again."
                ),
                (
                    "Ваша программа подала запись, но она не отправлена. Исправьте то, что "
                    "названо в ошибке, и подайте снова."
                ),
            ),
        },
        "watching": {
            "title": (
                "GIS does not show the house or premises yet",
                "ГИС пока не показывает дом или помещение",
            ),
            "hint": (
                (
                    "GIS is asked from time to time. Check the address and your rights to the "
                    "house in the portal."
                ),
                (
                    "ГИС периодически опрашивается. Проверьте адрес и свои права на дом в личном "
                    "кабинете."
                ),
            ),
        },
        "record": {
            "title": ("Waiting for another record", "Ждут другую запись"),
            "hint": (
                (
                    "They go by themselves once it is accepted. If it was rejected or never "
                    "submitted, mend that first; the list says which it is."
                ),
                (
                    "Они уйдут сами, когда её примут. Если она отклонена или не подана, начните с "
                    "неё; в списке указано, какая это запись."
                ),
            ),
        },
        "place": {
            "title": ("The house or premises is not in GIS", "Дома или помещения нет в ГИС"),
            "hint": (
                "Submit it, or enter it in the portal and look again.",
                "Подайте эти сведения или внесите их в личном кабинете и проверьте снова.",
            ),
        },
        "book": {
            "title": ("Waiting for a list from GIS", "Ждут список из ГИС"),
            "hint": (
                (
                    "They need a reference book, or the house's flats, accounts or meters. They go "
                    "by themselves once GIS has given that; a pause holds it up too."
                ),
                (
                    "Нужен справочник либо список помещений, счетов или приборов учёта дома. Они "
                    "уйдут сами, когда ГИС его выдаст; пауза задерживает и его."
                ),
            ),
        },
        "upload": {
            "title": ("Waiting for a file to be uploaded", "Ждут загрузки файла"),
            "hint": (
                "They go by themselves once GIS has the file.",
                "Они уйдут сами, когда файл окажется в ГИС.",
            ),
        },
        "parked": {
            "title": ("The program kept failing on these", "Программа несколько раз дала сбой"),
            "hint": (
                (
                    "Nothing is lost. Try again; if they come back, tell your administrator. A "
                    "message counts as one here, however many records it has."
                ),
                (
                    "Ничего не потеряно. Попробуйте снова; если сбой повторится, сообщите "
                    "администратору. Сообщение здесь считается за одну запись."
                ),
            ),
        },
    },
    "lost_version": {
        "hint": (
            "Submit the current data, and then check again. Until then nothing is sent.",
            "Подайте актуальные сведения, а затем проверьте снова. До этого ничего не отправится.",
        ),
    },
    "pauses": {
        "operator": {
            "title": ("stopped by an operator", "остановлено оператором"),
            "hint": (
                "It lasts until someone resumes the work.",
                "Продлится, пока отправку не возобновят.",
            ),
        },
        "the control check failed": {
            "title": (
                "GIS shows a record otherwise than it was sent",
                "ГИС показывает запись не так, как она была отправлена",
            ),
            "hint": (
                (
                    "The first record of this kind was read back as a test. Unless someone has "
                    "just edited it in the portal, tell your administrator before any more are "
                    "sent. The pause lasts until someone resumes the work."
                ),
                (
                    "Первую запись этого вида сверили для проверки. Если её не правили только что "
                    "в личном кабинете, сообщите администратору, прежде чем отправлять остальные. "
                    "Пауза продлится, пока отправку не возобновят."
                ),
            ),
        },
        "outage": {
            "title": ("GIS does not answer", "ГИС не отвечает"),
            "hint": ("It resumes by itself.", "Отправка возобновится сама."),
        },
        "TLS failure": {
            "title": ("no secure connection to GIS", "нет защищённого соединения с ГИС"),
            "hint": (
                "Ask your administrator to check the certificates and the tunnel.",
                "Попросите администратора проверить сертификаты и туннель.",
            ),
        },
        "cannot sign": {
            "title": ("requests cannot be signed", "не удаётся подписать запросы"),
            "hint": (
                "Ask your administrator to check the signing key and its certificate.",
                "Попросите администратора проверить ключ подписи и сертификат.",
            ),
        },
        "replies are not signed by a pinned certificate": {
            "title": (
                "GIS's replies have an unexpected signature",
                "у ответов ГИС неожиданная подпись",
            ),
            "hint": (
                "Ask your administrator whether GIS has changed its certificate.",
                "Попросите администратора проверить, не сменился ли сертификат ГИС.",
            ),
        },
        "login refused": {
            "title": ("GIS refused the login", "ГИС отказала во входе"),
            "hint": (
                "Ask your administrator to check the login and password.",
                "Попросите администратора проверить логин и пароль.",
            ),
        },
        "access denied": {
            "title": ("GIS denied access", "ГИС отказала в доступе"),
            "hint": (
                (
                    "Check the rights of the organisation and of your system in the GIS portal. "
                    "It then resumes by itself."
                ),
                (
                    "Проверьте права организации и вашей системы в личном кабинете ГИС. После "
                    "этого отправка возобновится сама."
                ),
            ),
        },
        "maintenance": {
            "title": ("GIS is closed for maintenance", "в ГИС технические работы"),
            "hint": ("It resumes by itself.", "Отправка возобновится сама."),
        },
        "bad request": {
            "title": ("GIS does not take the requests", "ГИС не принимает запросы"),
            "hint": (
                "Ask your administrator to check the address and the version of the schemas.",
                "Попросите администратора проверить адрес и версию схем.",
            ),
        },
        "exports keep failing": {
            "title": (
                "GIS does not give its data for checking",
                "ГИС не выдаёт сведения для сверки",
            ),
            "hint": ("It resumes by itself.", "Отправка возобновится сама."),
        },
        "restored from a backup": {
            "title": (
                "the database was restored from a backup",
                "база восстановлена из резервной копии",
            ),
            "hint": (
                "Your administrator must check it, and then resume delivery.",
                "Администратор должен проверить её и возобновить отправку.",
            ),
        },
        "an import that the log has lost may still land": {
            "title": (
                "a message lost in the restore may still be processed",
                "утраченное при восстановлении сообщение ещё может быть обработано",
            ),
            "hint": (
                "Your administrator resumes this once GIS has finished it.",
                "Администратор возобновит отправку, когда ГИС его завершит.",
            ),
        },
    },
}

CONSOLE_CAUSES = PhraseTable("console", _ENTRIES)
