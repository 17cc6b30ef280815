"""Phrases about references."""

from gisrelay.domain.catalogue.text import Phrase


class LinkPhrase(Phrase):
    """Why a reference to a record, code, number or file is malformed, or cannot be followed."""

    TOO_DEEP = "is nested over {most} deep", "вложенность больше {most}"
    NO_OPERATION = (
        'does not say what it refers to; add "operation" beside "ref"',
        'неясно, на что это ссылка; добавьте "operation" рядом с "ref"',
    )
    NUMBER_NEEDS_HOUSE = (
        "a meter's number serves only in a record with context.FIASHouseGuid",
        "номер прибора учёта годится только в записи с context.FIASHouseGuid",
    )
    NOT_AN_ACCOUNT_S_ID = (
        (
            "must be an Идентификатор ЖКУ (13 characters) or an ЕЛС (10); for your own number of "
            'the account write {{"account": …}}'
        ),
        (
            "нужен идентификатор ЖКУ (13 символов) или ЕЛС (10); ваш собственный номер лицевого "
            'счёта укажите как {{"account": …}}'
        ),
    )
    NOT_A_KIND = "must be one of: {kinds}", "нужно одно из: {kinds}"
    NOT_AN_OGRN = (
        "must be an ОГРН of 13 digits, or an ОГРНИП of 15",
        "нужен ОГРН из 13 цифр или ОГРНИП из 15",
    )
    NOT_AN_NZA = "must be an НЗА of 11 digits", "нужен НЗА из 11 цифр"
    NOT_A_KPP = (
        "must be a КПП of 9 digits, beside an ОГРН",
        "нужен КПП из 9 цифр, и только вместе с ОГРН",
    )
    NOT_ONE_NUMBER = "must be one meter's number", "нужен номер одного прибора учёта"
    WAY_NEEDS_HOUSE = (
        'a reference by "{way}" serves only in a record with context.FIASHouseGuid',
        'ссылка по "{way}" годится только в записи с context.FIASHouseGuid',
    )
    WRONG_WAY = (
        'takes no reference by "{way}", which serves only in {fields}',
        'здесь нельзя ссылаться по "{way}": такая ссылка годится только в {fields}',
    )
    NOT_A_BOOK = (
        "must be a reference book's number, such as 2",
        "нужен номер справочника, например 2",
    )
    CODE_REQUIRED = 'is required, as text such as "1.2"', 'нужен код текстом, например "1.2"'
    NAME_REQUIRED = (
        "must be a name, as text of up to {most} characters",
        "нужно название текстом, не длиннее {most} символов",
    )
    CODE_OR_NAME = 'takes "code" or "name", not both', 'нужно либо "code", либо "name"'
    SERVICE_NEEDS_LINE = (
        (
            '"service" serves only as the ServiceType of a bill\'s own line, under {kinds}; here '
            'write {{"book": N, "name": …}}'
        ),
        (
            '"service" годится только как ServiceType отдельной строки платёжного документа, в '
            '{kinds}; здесь укажите {{"book": N, "name": …}}'
        ),
    )
    EVERY_CODE_NEEDS_LIST = (
        "stands for every element, so it needs a list around it",
        "означает все записи справочника, поэтому должно стоять в списке",
    )
    NOT_A_GROUP = "must be NSI or NSIRAO", "нужно NSI или NSIRAO"

    BOOK_NOT_GIVEN = "GIS does not give book {book}", "ГИС не отдаёт справочник {book}"
    NO_ELEMENT = (
        "book {book} has no element in force with the code {code}",
        "в справочнике {book} нет действующего кода {code}",
    )
    SERVICE_DELETED = (
        "the service {key!r} is deleted in GIS; recover it, or bill another",
        "услуга {key!r} удалена в ГИС; восстановите её или укажите другую",
    )
    SEVERAL_ELEMENTS = (
        "book {book} has several elements in force with the code {code}",
        "в справочнике {book} несколько действующих записей с кодом {code}",
    )
    AN_ELEMENT = "{name!r} (book {book}, code {code})", "«{name}» (справочник {book}, код {code})"
    NO_SUCH_NAME = (
        "book {book} has no element in force named {name!r}",
        "в справочнике {book} нет действующей записи «{name}»",
    )
    NO_SUCH_SERVICE = (
        "no service in force is named {name!r}, in books {book} or among your records",
        "действующей услуги «{name}» нет ни в справочниках {book}, ни среди ваших записей",
    )
    NEAREST_NAMES = "{cause}. The nearest are: {elements}", "{cause}. Ближайшие: {elements}"
    NAME_OF_SEVERAL = (
        "several elements are named {name!r}; give the book and code of one: {elements}",
        "записей с названием «{name}» несколько; укажите справочник и код нужной: {elements}",
    )
    NAME_IN_SEVERAL_BOOKS = (
        (
            "services of several kinds are named {name!r}; give the kind, which is housing (book "
            "50), utility (51) or additional (1): {elements}"
        ),
        (
            "название «{name}» есть у услуг разных видов; укажите вид услуги — жилищная "
            "(справочник 50), коммунальная (51) или дополнительная (1): {elements}"
        ),
    )
    LINE_OF_OTHER_KIND = (
        "the service {name!r} is in book {book}, and its line does not fit {kind}: {cause}",
        "услуга «{name}» есть в справочнике {book}, а её строка не подходит для {kind}: {cause}",
    )
    FILE_REFUSED = "GIS does not take the file {name!r}", "ГИС не принимает файл {name!r}"
    CIRCLE = (
        "it refers to {key!r}, which waits for this record in turn",
        "ссылается на запись {key!r}, которая сама ждёт эту",
    )
    CIRCLE_BY_NUMBER = (
        "it refers by number to a record that waits for this one in turn",
        "ссылается по номеру на запись, которая сама ждёт эту",
    )
    OTHER_HOUSE = (
        "it is for the house {house}, but refers to a part of {other}",
        "указан дом {house}, но помещение или прибор учёта относится к дому {other}",
    )
    OWN_ROW_MISSING = (
        "{place} refers to this record, which GIS does not hold",
        "{place} ссылается на саму эту запись, а её нет в ГИС",
    )
    WRONG_KIND = (
        "{key!r} is a record of {element}, which has no {field}",
        "{key!r} — это {element}, а у такой записи нет {field}",
    )
    NO_SUCH_ID = (
        "GIS gave the record {key!r} no {id}",
        "ГИС не выдала записи {key!r} идентификатор {id}",
    )

    A_FLAT = "flat {number!r}", "помещение {number!r}"
    AN_ACCOUNT = "account {number!r}", "лицевой счёт {number!r}"
    A_METER = "meter with the serial number {number!r}", "прибор учёта с номером {number!r}"
    A_RESIDENTIAL_FLAT = "residential flat {number!r}", "жилое помещение {number!r}"
    AN_OFFICE = "non-residential premises {number!r}", "нежилое помещение {number!r}"
    A_BLOCK = "block {number!r}", "помещение (блок) {number!r}"
    A_ROOM = "room {number!r}", "помещение (комната) {number!r}"
    IN_FLAT = "{room} in flat {flat!r}", "{room} в квартире {flat!r}"
    UNIQUE_PREMISES = (
        "flat, block or room with the unique number {number!r}",
        "помещение с уникальным номером {number!r}",
    )
    UNIQUE_ACCOUNT = (
        "account with the Идентификатор ЖКУ or ЕЛС {number!r}",
        "лицевой счёт с идентификатором ЖКУ или ЕЛС {number!r}",
    )
    UNIQUE_METER = (
        "meter with the GIS number {number!r}",
        "прибор учёта с номером в ГИС {number!r}",
    )
    OTHER_FIELD = (
        "the unique number {number!r} is of what {right} names, and not {field}",
        "уникальный номер {number!r} относится к тому, что указывают в {right}, а не в {field}",
    )
    LOOKUP_REFUSED = (
        "GIS does not answer {export} about the number",
        "ГИС не отвечает на запрос {export} об этом номере",
    )
    NO_SUCH_ORG = (
        "GIS's registry has no organisation {number}; a branch is found only with its КПП",
        "в реестре ГИС нет организации {number}; обособленное подразделение ищется только с КПП",
    )
    ORG_NOT_REGISTERED = (
        "the organisation {number} has no account of its own in GIS, and so no orgPPAGUID",
        "у организации {number} нет личного кабинета в ГИС, а значит, и orgPPAGUID",
    )
    SEVERAL_ORGS = (
        "GIS's registry has several organisations {number}; give the КПП, or a GUID: {choices}",
        "в реестре ГИС несколько организаций {number}; укажите КПП или GUID нужной: {choices}",
    )
    NO_ROW_IN_GIS = (
        "the organisation has no {thing} in GIS; mend the number, or `retry` once it is there",
        (
            "у организации в ГИС не удалось найти {thing}; исправьте номер или выполните `retry`, "
            "когда он появится"
        ),
    )
    NO_ROW_OF_OURS = (
        (
            "your records have no {thing}, nor had the organisation's known houses within the last "
            "day; mend the number, or give the house (context.FIASHouseGuid) to look afresh. "
            "If a house is missing, `gisrelay houses` learns it; then `retry`"
        ),
        (
            "не удалось найти {thing} ни среди ваших записей, ни в известных домах организации по "
            "данным за последние сутки; исправьте номер или укажите дом (context.FIASHouseGuid), "
            "чтобы искать в ГИС заново. Недостающие дома получает команда houses; после неё "
            "выполните `retry`"
        ),
    )
    NO_ROW_IN_HOUSE = (
        (
            "the house {house} has no {thing}, in GIS or among your records; mend the number, or "
            "`retry` once it is there"
        ),
        (
            "в доме {house} не удалось найти {thing} ни в ГИС, ни среди ваших записей; исправьте "
            "номер или выполните `retry`, когда он появится"
        ),
    )
    NEAR_MISS = (
        "{cause}. A similar number is not taken for it: {numbers}",
        "{cause}. Похожий номер за него не принимается: {numbers}",
    )
    SEVERAL_ROWS = (
        "the {thing} is ambiguous: {count} have that number",
        "неясно, что значит {thing}: с таким номером их {count}",
    )
    WRITE_ONE_OF = (
        "{cause}. Write one of these instead: {choices}",
        "{cause}. Укажите вместо номера одно из: {choices}",
    )
    ROW_ANNULLED = (
        "the {thing} of the house {house} is annulled",
        "{thing} в доме {house} аннулировано",
    )
    ROW_LACKS_ID = (
        "GIS has not told us the {id} of the {thing}",
        "ГИС не сообщила {id}, который имеет {thing}",
    )
