"""Phrases of the HTTP API."""

from gisrelay.domain.catalogue.text import Phrase, PhraseTable

HTTP_TITLES = PhraseTable(
    "http_title",
    {
        "400": ("Bad Request", "Неверный запрос"),
        "401": ("Unauthorized", "Нужен токен"),
        "403": ("Forbidden", "Нет прав"),
        "404": ("Not Found", "Не найдено"),
        "405": ("Method Not Allowed", "Метод не поддерживается"),
        "410": ("Gone", "Больше не действует"),
        "413": ("Content Too Large", "Запрос слишком велик"),
        "415": ("Unsupported Media Type", "Формат не поддерживается"),
        "431": ("Request Header Fields Too Large", "Заголовки слишком велики"),
        "500": ("Internal Server Error", "Внутренняя ошибка"),
        "501": ("Not Implemented", "Не поддерживается"),
        "503": ("Service Unavailable", "Сервис недоступен"),
    },
)


class HttpPhrase(Phrase):
    """Why the HTTP API refuses a request, or cannot answer it."""

    NO_TOKEN = (
        "send a token in the header Authorization: Bearer",
        "передайте токен в заголовке Authorization: Bearer",
    )
    WRONG_TOKEN = "this token is not one of the API's", "такого токена у API нет"
    READ_ONLY = "this token may only read", "этот токен разрешает только чтение"

    NOT_HTTP = (
        "the request is not valid HTTP, or was cut short; a space in an address must be %20",
        "запрос нарушает протокол HTTP или оборван; пробел в адресе записывается как %20",
    )
    NO_SUCH_ADDRESS = (
        "there is no such address; /api/v1/openapi.json lists them",
        "такого адреса нет; их список — в /api/v1/openapi.json",
    )
    OTHER_METHOD = (
        "this address takes only the methods in the header Allow",
        "этот адрес принимает только методы из заголовка Allow",
    )
    HEADERS_TOO_LARGE = "the address and headers are too long", "адрес и заголовки слишком длинные"
    OTHER_TRANSFER_ENCODING = (
        "the only Transfer-Encoding that is understood is chunked",
        "из значений Transfer-Encoding поддерживается только chunked",
    )
    TOO_MANY_PARTS = (
        "the form has too many parts, or too long a one; send the file alone",
        "в форме слишком много частей или слишком длинная часть; передайте только файл",
    )

    QUERY_NOT_UTF_8 = (
        "the address's parameters are not UTF-8; encode them from UTF-8",
        "параметры адреса не в UTF-8; кодируйте их из UTF-8",
    )
    UNKNOWN_PARAMETER = "unknown parameter; {hint}", "неизвестный параметр; {hint}"

    BODY_TOO_LARGE = (
        "the body is larger than {most} MiB, so nothing was stored; send it in parts",
        "тело запроса больше {most} МиБ, поэтому ничего не сохранено; передайте его по частям",
    )
    TOO_MANY_RECORDS = (
        "there are more than {most} records, so nothing was stored; send them in parts",
        "записей больше {most}, поэтому ничего не сохранено; передайте их по частям",
    )
    COMPRESSED = (
        "send the body uncompressed, with no Content-Encoding",
        "передайте тело запроса без сжатия и без заголовка Content-Encoding",
    )
    OTHER_CHARSET = (
        (
            "the body is not {charset} at byte {byte}; send UTF-8, or name its encoding as in "
            "Content-Type: application/json; charset=windows-1251"
        ),
        (
            "тело запроса не в кодировке {charset} (байт {byte}); передайте его в UTF-8 или "
            "укажите кодировку, например Content-Type: application/json; charset=windows-1251"
        ),
    )
    LOOKS_LIKE_UTF_8 = (
        "Content-Type says charset={charset}, but the body reads as UTF-8; send UTF-8, and say so",
        (
            "в Content-Type указано charset={charset}, но тело читается как UTF-8; передайте его в "
            "UTF-8 и укажите charset=utf-8"
        ),
    )
    NOT_AN_ARRAY = (
        "the body must be a JSON array of records, even of one; in PHP, use array_values",
        "тело запроса должно быть массивом JSON, даже из одной записи; в PHP поможет array_values",
    )
    NOTHING_STORED = "nothing was stored: {cause}", "ничего не сохранено: {cause}"
    ONE_PART = (
        "the form must have one file, in the field {field}; options go in the address",
        "в форме должен быть один файл в поле {field}; параметры передаются в адресе",
    )
    NAME_REQUIRED = (
        "is required, such as accounts.xlsx: its extension tells the file's format",
        "нужно имя файла, например accounts.xlsx: по расширению определяется формат",
    )

    NO_SUCH_IMPORT = (
        "is not an import of GIS's schemas; {hint}",
        "в схемах ГИС нет такой операции импорта; {hint}",
    )
    NO_SUCH_RECORD = (
        "there is no record with that operation and key",
        "записи с такой операцией и таким ключом нет",
    )
    KEY_OF_SEVERAL_ORGS = (
        "is required, since several organisations have that key",
        "нужно указать: такой ключ есть у нескольких организаций",
    )

    ORG_REQUIRED = (
        "is required, in the record or as ?org= in the address",
        "не заполнено; укажите в записи или в адресе, как ?org=",
    )
    NO_PATHS = (
        'cannot be a path over HTTP; give the content, as {{"base64": "…"}}',
        'через HTTP путь указать нельзя; передайте содержимое файла: {{"base64": "…"}}',
    )

    NOT_DELIVERING = (
        "records cannot be delivered now; `gisrelay health` says why",
        "сейчас записи не доставляются; причину покажет `gisrelay health`",
    )
    UNAVAILABLE = (
        "the database or the schemas cannot be used now; send the same request again later",
        "база данных или схемы сейчас недоступны; повторите тот же запрос позже",
    )
    NOT_INSTALLED = (
        "the server lacks a component that this request needs; its log says which",
        "на сервере нет компонента, нужного для этого запроса; какого — сказано в его журнале",
    )
    DAMAGED = (
        "stored data is damaged; `gisrelay audit verify` says which",
        "сохранённые данные повреждены; какие именно, покажет `gisrelay audit verify`",
    )
    OUR_FAULT = (
        "gisrelay has failed, and its log says where; it is safe to send the same request again",
        "сбой в gisrelay, подробности в его журнале; тот же запрос можно безопасно повторить",
    )
