"""The error codes of the exchange itself, of the file store, and of all imports but houses."""

from gisrelay.domain.error_table.entries import KnownCode, Meaning

_BREAKDOWN = KnownCode(
    Meaning.TRANSIENT,
    "GIS broke down, and may have stored the data all the same. Do not enter it by hand.",
    "Сбой в ГИС; данные при этом могли сохраниться. Не вводите их вручную.",
)
_FORMAT = KnownCode(
    Meaning.MALFORMED,
    "Probably a fault in the request's format. Check that the schemas are the stand's own.",
    "Вероятно, ошибка формата запроса. Проверьте, что схемы соответствуют стенду.",
)
_ATTACHMENT = KnownCode(
    Meaning.BAD_REFERENCE,
    "Probably a fault in an attachment. Upload the file again.",
    "Вероятно, ошибка во вложении. Загрузите файл заново.",
)
_TOO_LARGE = KnownCode(
    Meaning.NEEDS_PAGING,
    "The reference book is too large for one reply. Use the export that has Paging in its name.",
    "Справочник не помещается в один ответ. Используйте выгрузку со словом Paging в названии.",
)

ERRORS = {
    "AUT011000": KnownCode(
        Meaning.ALL_DENIED,
        "GIS probably does not know this system's certificate. Check it in the portal.",
        "Вероятно, ГИС не знает сертификат этой системы. Проверьте его в личном кабинете.",
    ),
    "AUT011002": KnownCode(
        Meaning.ORG_DENIED,
        "GIS does not know this orgPPAGUID. Each stand has its own.",
        "ГИС не знает этот orgPPAGUID. На каждом стенде он свой.",
    ),
    "AUT011003": KnownCode(
        Meaning.HOUSE_DENIED,
        "The organisation has no right to this house or operation. Check its contract in GIS.",
        "У организации нет прав на этот дом или операцию. Проверьте её договор в ГИС.",
    ),
    "AUT011004": KnownCode(
        Meaning.ORG_DENIED,
        "Probably a matter of rights. Check the organisation's access in the portal.",
        "Вероятно, не хватает прав. Проверьте доступ организации в личном кабинете.",
    ),
    "AUT011005": KnownCode(
        Meaning.ALL_DENIED,
        "The request's signature is missing or malformed.",
        "Подпись запроса отсутствует или составлена неверно.",
    ),
    "AUT011009": KnownCode(
        Meaning.ORG_DENIED,
        "The organisation has not delegated this right to the system. Grant it in the portal.",
        "Организация не передала системе это право. Выдайте его в личном кабинете.",
    ),
    "EXP001000": _BREAKDOWN,
    "EXP002001": _BREAKDOWN,
    "EXP002002": _BREAKDOWN,
    "EXP002003": _BREAKDOWN,
    "FIL001001": KnownCode(
        Meaning.BAD_REFERENCE,
        "GIS has no such attachment for this organisation. Upload the file again.",
        "В ГИС нет такого вложения у этой организации. Загрузите файл заново.",
    ),
    "FIL001002": _ATTACHMENT,
    "FIL001004": _ATTACHMENT,
    "FIL001005": _ATTACHMENT,
    "FMT001300": KnownCode(
        Meaning.MALFORMED,
        "The request breaks GIS's schema. Check that the schemas are the stand's own.",
        "Запрос не прошёл проверку по схеме ГИС. Проверьте, что схемы соответствуют стенду.",
    ),
    "FMT001301": _FORMAT,
    "FMT001307": _FORMAT,
    "FMT001310": _FORMAT,
    "INT002000": KnownCode(
        Meaning.BAD_REFERENCE,
        "The record names something that GIS does not have. Check its ids, or send that first.",
        "В ГИС нет объекта, на который ссылается запись. Проверьте идентификаторы.",
    ),
    "INT002012": KnownCode(
        Meaning.EMPTY,
        "Nothing matched the query. This is no fault.",
        "По запросу ничего не найдено. Это не ошибка.",
    ),
    "INT002013": KnownCode(
        Meaning.FORGOTTEN,
        "GIS does not know the message, or no longer does. It may have been processed.",
        "ГИС не знает это сообщение или уже забыла его. Оно могло быть обработано.",
    ),
    "INT002018": _BREAKDOWN,
    "INT002029": KnownCode(
        Meaning.MAINTENANCE,
        "GIS is closed for maintenance. Work goes on by itself afterwards.",
        "В ГИС идут регламентные работы. После них обмен продолжится сам.",
    ),
    "INT002031": KnownCode(
        Meaning.BAD_HOUSE,
        "The house's id has probably changed. Look up the present one.",
        "Вероятно, идентификатор дома изменился. Найдите действующий.",
    ),
    "INT002036": KnownCode(
        Meaning.BAD_HOUSE,
        "This FIAS GUID is a duplicate of another. Use the one that the error names.",
        "Этот код ФИАС — дубликат другого. Укажите тот, что назван в ошибке.",
    ),
    "INT002039": KnownCode(
        Meaning.BAD_ITEM,
        "An attachment has too many detached signatures. Leave some out.",
        "У вложения слишком много откреплённых подписей. Уберите лишние.",
    ),
    "INT008165": KnownCode(
        Meaning.BAD_ITEM,
        "The totals differ from GIS's own sums. Mend them, or set context.ConfirmAmountsCorrect.",
        (
            "Итоги расходятся с расчётом ГИС. Если они всё же верны, поставьте «да» в столбце "
            "«Суммы верны» (в JSON — ConfirmAmountsCorrect)."
        ),
    ),
    "INT015045": KnownCode(
        Meaning.BAD_ITEM,
        "The contract lacks its terms for readings and payments. Fill in DateDetails.",
        "В договоре нет сроков передачи показаний и оплаты. Заполните DateDetails.",
    ),
    "INT016001": KnownCode(
        Meaning.EMPTY,
        "The reference book is probably empty, or does not exist. Check its number.",
        "Вероятно, справочник пуст или не существует. Проверьте его номер.",
    ),
    "INT016041": _TOO_LARGE,
    "INT016043": _TOO_LARGE,
    "SRV004016": KnownCode(
        Meaning.EXISTS,
        "GIS has this house already. Retry, and it goes as an update.",
        "Этот дом уже есть в ГИС. Повторите отправку, и она пройдёт как изменение.",
    ),
    "SRV007037": KnownCode(
        Meaning.ENDED,
        "The meter is probably archived already. An archived one cannot be changed.",
        "Вероятно, прибор учёта уже в архиве. Архивный прибор изменить нельзя.",
    ),
    "SRV007079": KnownCode(
        Meaning.BAD_REFERENCE,
        'A reference book\'s GUID is probably from another stand. Write {"book", "code"} instead.',
        'Вероятно, GUID справочника взят с другого стенда. Укажите вместо него {"book", "code"}.',
    ),
    "SRV007103": KnownCode(
        Meaning.BAD_ITEM,
        "The meter's verification has probably run out. Send the new verification first.",
        "Вероятно, истёк срок поверки прибора учёта. Сначала отправьте сведения о новой поверке.",
    ),
    "SRV008070": KnownCode(
        Meaning.ENDED,
        "The bill is withdrawn already.",
        "Платёжный документ уже отозван.",
    ),
    "SRV008071": KnownCode(
        Meaning.BAD_ITEM,
        "The bill is matched to a payment. Undo the matching in GIS, then retry the withdrawal.",
        "Документ сквитирован с оплатой. Отмените квитирование в ГИС и повторите отзыв.",
    ),
    "SRV008076": KnownCode(
        Meaning.BAD_ITEM,
        "The bill has a service that the house's contract or charter in GIS does not have.",
        "В документе есть услуга, которой нет в договоре управления или уставе в ГИС.",
    ),
    "SRV008096": KnownCode(
        Meaning.EXISTS,
        "GIS has a bill with this number already. Retry to correct that one, or renumber this one.",
        "Документ с таким номером уже есть. Повтор отправки исправит его; иначе смените номер.",
    ),
    # The file store's codes
    "FieldValidationException": KnownCode(
        Meaning.BAD_ITEM,
        "The file store finds a header wrong. Check the file's name.",
        "Хранилище не приняло заголовки запроса. Проверьте имя файла.",
    ),
    "FileNotFoundException": KnownCode(
        Meaning.OTHER,
        "That store has no such file. Check the GUID and the store.",
        "В этом хранилище нет такого файла. Проверьте GUID и хранилище.",
    ),
    "InvalidStatusException": KnownCode(
        Meaning.OTHER,
        "The file is not in a state for this: its upload is unfinished, or over.",
        "Состояние файла не подходит: загрузка не закончена или уже закрыта.",
    ),
    "InvalidSizeException": KnownCode(
        Meaning.BAD_ITEM,
        "The file store does not take a file of this size.",
        "Хранилище не принимает файл такого размера.",
    ),
    "InvalidPartNumberException": KnownCode(
        Meaning.OTHER, "The file store expected fewer parts.", "Хранилище ожидало меньше частей."
    ),
    "FileVirusInfectionException": KnownCode(
        Meaning.BAD_ITEM,
        "GIS found a virus in the file. Attach a clean copy.",
        "ГИС нашла в файле вирус. Приложите чистую копию.",
    ),
    "FileVirusNotCheckedException": KnownCode(
        Meaning.TRANSIENT,
        "GIS has not scanned the file yet. Try again later.",
        "ГИС ещё не проверила файл на вирусы. Повторите позже.",
    ),
    "FilePermissionException": KnownCode(
        Meaning.BAD_ITEM,
        "This organisation has no right to the file.",
        "У этой организации нет прав на файл.",
    ),
    "DataProviderValidationException": KnownCode(
        Meaning.ORG_DENIED,
        "The file store does not know the organisation, or it is blocked.",
        "Хранилище не знает организацию, либо она заблокирована.",
    ),
    "CertificateValidationException": KnownCode(
        Meaning.ALL_DENIED,
        "The file store does not know your certificate, or the system is blocked.",
        "Хранилище не знает ваш сертификат, либо система заблокирована.",
    ),
    "HashConflictException": KnownCode(
        Meaning.TRANSIENT,
        "The file arrived changed. Look for a proxy that alters it, then retry.",
        "Файл дошёл искажённым. Проверьте, не меняет ли его прокси, и повторите.",
    ),
    "ContextNotFoundException": KnownCode(
        Meaning.BAD_ITEM,
        'GIS has no store of that name. Name the right one with "store".',
        'В ГИС нет хранилища с таким именем. Укажите нужное в поле "store".',
    ),
    "ExtensionException": KnownCode(
        Meaning.BAD_ITEM,
        "GIS does not take files with this extension. Convert it, to PDF for one.",
        "ГИС не принимает файлы с таким расширением. Сохраните его, например, в PDF.",
    ),
    "DetectionException": KnownCode(
        Meaning.BAD_ITEM,
        "GIS cannot tell what kind of file this is. Check that it opens.",
        "ГИС не смогла определить тип файла. Проверьте, что он открывается.",
    ),
}
