"""Phrases about spreadsheets."""

from gisrelay.domain.catalogue.text import Phrase


class SheetPhrase(Phrase):
    """Why a cell or a row is refused, and what else a file of returned rows says."""

    # Cells
    UNCOMPUTED_FORMULA = (
        "is a formula with no saved value; open the file in Excel and save it",
        "у формулы нет сохранённого значения; откройте файл в Excel и сохраните его",
    )
    EXCEL_ERROR = "holds Excel's error {cell}", "в ячейке ошибка Excel {cell}"
    WRONG_ENCODING = (
        "{cell!r:.60} was spoilt by a wrong encoding; save the file as .xlsx",
        "текст {cell!r:.60} испорчен неверной кодировкой; сохраните файл как .xlsx",
    )
    PLACEHOLDER = (
        "{cell!r} is no value; leave the cell blank",
        "{cell!r} — не значение; оставьте ячейку пустой",
    )
    NUMBER_FOR_NAME = "{cell:.60} is a number, not a name", "{cell:.60} — число, а не имя"
    ID_MADE_A_DATE = (
        "Excel has turned this id into a date, {cell}; format the column as text and type it again",
        (
            "Excel превратил этот номер в дату {cell}; задайте столбцу текстовый формат и введите "
            "номер заново"
        ),
    )
    ID_MADE_A_NUMBER = (
        (
            "Excel has turned this id into a number, {cell}; format the column as text and type "
            "it again"
        ),
        (
            "Excel превратил этот номер в число {cell}; задайте столбцу текстовый формат и "
            "введите номер заново"
        ),
    )
    GUID_NOT_LATIN = (
        "{cell!r:.60} is not a GUID; it has letters that are not Latin",
        "{cell!r:.60} — не GUID: в нём есть нелатинские буквы",
    )
    BELOW_ZERO = "{cell:.60} is below zero", "{cell:.60} меньше нуля"
    MAYBE_ROUNDED = (
        "Excel may have rounded {cell:.60}; write all of its digits",
        "Excel мог округлить {cell:.60}; впишите все цифры",
    )
    NOT_A_NUMBER = (
        "must be a number such as 45,5, not {cell!r:.60}",
        "нужно число, например 45,5, а не {cell!r:.60}",
    )
    NOT_A_MONTH = (
        "must be a month such as 12.2026, not {cell!r:.60}",
        "нужен месяц, например 12.2026, а не {cell!r:.60}",
    )
    NOT_A_DATE = (
        "must be a date such as 31.12.2026, not {cell!r:.60}",
        "нужна дата, например 31.12.2026, а не {cell!r:.60}",
    )
    DAY_OR_MONTH_FIRST = (
        "{cell} may have the day or the month first; write 31.12.2026",
        "в {cell} неясно, где день, а где месяц; пишите как 31.12.2026",
    )
    SHORT_YEAR = "{cell} needs all four digits of its year", "в {cell} нужны все четыре цифры года"
    NOT_A_CHOICE = (
        "must be one of {choices}; not {cell!r:.60}",
        "{cell!r:.60} не подходит; допустимы: {choices}",
    )
    INEXACT_PERCENTAGE = (
        "{cell} is no exact percentage; write it rounded, such as {rounded}",
        "{cell} не выражается в процентах точно; впишите округлённо, например {rounded}",
    )
    THOUSANDS_OR_DECIMALS = (
        (
            "{cell} is unclear, as others here have {mark!r} before their decimals; write {whole} "
            "or {decimal}"
        ),
        (
            "{cell} можно понять двояко: в других строках дробную часть отделяет {mark!r}; "
            "напишите {whole} или {decimal}"
        ),
    )

    # Clearing a field
    CANNOT_CLEAR = (
        "cannot be cleared, so «удалить» may not stand here",
        "это поле нельзя очистить; «удалить» здесь не подходит",
    )
    CLEAR_TOGETHER = (
        "is required with the columns that go with it; put «удалить» in them all",
        "без этого поля не обойтись; впишите «удалить» и в связанные с ним столбцы",
    )
    PART_OF_CLEARED = (
        "must be blank, since «удалить» removes what it belongs to",
        "должно быть пусто: «удалить» в этой строке убирает то, к чему оно относится",
    )
    CLEARED_WITHOUT_PREMISES = (
        "has «удалить», so the row must name the premises that the account is to have",
        "раз здесь «удалить», укажите помещение, к которому будет относиться счёт",
    )

    # Rows
    ROW = "row {number}", "строка {number}"
    ROWS = "rows {numbers}", "строки {numbers}"
    AND_MORE = "{some} and {more:,} more", "{some} и ещё {more}"
    IN_SHEET = "sheet {sheet!r}, {rows}", "лист «{sheet}», {rows}"
    COLUMN = "column {letter}", "столбец {letter}"
    NO_VALUE = "has no value", "не заполнено"
    NO_HOUSE = (
        (
            "has no value, and GIS finds things only within a house. Fill this column, give "
            "--house, or list the address in the settings under [names.houses]"
        ),
        (
            "не заполнено, а ГИС ищет только в пределах дома. Заполните столбец, укажите --house "
            "или внесите адрес в настройки, в раздел [names.houses]"
        ),
    )
    NOT_OF_THIS_KIND = (
        "does not apply to a row of the kind {kind}; check the kind and the numbers",
        "не относится к строке вида «{kind}»; проверьте вид и номера",
    )
    FILL_ONLY_ONE = (
        "is one of several alternatives; fill only one of them",
        "из этих столбцов нужно заполнить только один",
    )
    ONLY_FOR_ELECTRICITY = (
        "is only for electricity; leave it blank",
        "только для электроэнергии; оставьте ячейку пустой",
    )
    NO_HEADING = (
        "{cell!r:.60} stands under no heading of this kind of record",
        "над значением {cell!r:.60} нет подходящего заголовка",
    )
    TWO_VALUES = "is there twice, with different values", "указано дважды, с разными значениями"
    OTHER_OPERATION = (
        "must be {operation} or blank, not {cell!r:.60}",
        "нужно {operation} или пусто, а не {cell!r:.60}",
    )
    BESIDE_JSON = (
        "must be blank in a row that has JSON",
        "должно быть пусто, если в строке есть JSON",
    )

    # A record that takes several rows
    JOINED_ROW_REFUSED = (
        "is one record with others, and one of them is refused; submit these together: {rows}",
        "запись занимает несколько строк, и одна из них не принята; подавайте их вместе: {rows}",
    )
    JOINED_ROWS_DIFFER = (
        "differs between {rows}, which are one record; give each the whole record's value",
        "различается, хотя это одна запись ({rows}); впишите в каждую строку общее значение",
    )

    # Accounts
    SHARE_WITHOUT_PREMISES = (
        "needs its premises, since the account has several",
        "укажите, к какому помещению относится доля: у счёта их несколько",
    )
    TWO_SHARES = (
        "differs between rows that name the same premises",
        "различается в строках с одним и тем же помещением",
    )
    ONE_CONTRACT_A_ROW = (
        "must be the kind of contract that the row describes; give each contract a row",
        "не совпадает с договором, который описан в строке; запишите каждый договор в свою строку",
    )
    NOT_A_PERSON = (
        "{cell!r:.60} is not a person's name; give an organisation's ОГРН in a column ОГРН",
        "{cell!r:.60} — не имя человека; ОГРН организации впишите в столбец «ОГРН»",
    )
    UNCLEAR_FULL_NAME = (
        (
            "{cell!r:.60} is not one surname, first name and patronymic, in full and in that "
            "order; write it so, or use the columns Фамилия, Имя and Отчество"
        ),
        (
            "в {cell!r:.60} не выделить фамилию, имя и отчество; напишите их полностью и в этом "
            "порядке либо в столбцах «Фамилия», «Имя» и «Отчество»"
        ),
    )

    # Payments
    PAYMENT_IN_OTHER_HOUSE = (
        (
            "a payment in another house has the same number, or the same account, day and sum. "
            "If this is another one, give it a Номер платежа of its own"
        ),
        (
            "в другом доме есть платёж с тем же номером либо с тем же счётом, днём и суммой. Если "
            "это другой платёж, дайте ему свой номер в столбце «Номер платежа»"
        ),
    )
    KEY_OF_OTHER_PAYMENT = (
        (
            "the earlier payment {key!r} has this key, but differs. If this is another payment, "
            "give it a new key in a column Ключ. If it corrects that one, put {key!r} there"
        ),
        (
            "с ключом {key!r} уже есть платёж, и он отличается от этого. Если это другой платёж, "
            "дайте ему новый ключ в столбце «Ключ». Если это исправление, впишите туда {key!r}"
        ),
    )
    PAYMENT_TWICE = (
        (
            "the earlier payment {key!r} has the same account, day and sum. If this is that one, "
            "it needs nothing more. If it is another, give it a new key in a column Ключ"
        ),
        (
            "уже есть платёж {key!r} с тем же счётом, днём и суммой. Если это он, делать ничего не "
            "нужно. Если другой, дайте ему новый ключ в столбце «Ключ»"
        ),
    )
    BILL_OF_OTHER_ACCOUNT = (
        "is not the account of the row's bill, whose id would begin with it",
        (
            "платёжный документ в этой строке выставлен другому счёту: его идентификатор "
            "начинается иначе"
        ),
    )

    # A row without a key of its own, which would replace another record
    KEY_OF_OTHER_ACCOUNT = (
        "is the key of the account {number}. Give this row another key in a column Ключ",
        "этот номер служит ключом счёта {number}. Дайте строке другой ключ в столбце «Ключ»",
    )
    ACCOUNT_OF_OTHER_TYPE = (
        (
            "belongs to an account of another type. In a column Ключ, give this row a key of its "
            "own to keep both, or this number to change the type"
        ),
        (
            "этот номер уже у счёта другого типа. Чтобы сохранить оба, дайте строке свой ключ в "
            "столбце «Ключ»; чтобы сменить тип, повторите там номер"
        ),
    )
    ACCOUNT_IN_OTHER_HOUSE = (
        (
            "belongs to an account in the house {house}. Give this one another number. Or in a "
            "column Ключ, put this number to move that account, or a new key if it is closed"
        ),
        (
            "этот номер уже у счёта в доме {house}. Дайте счёту другой номер. Либо в столбце "
            "«Ключ» повторите номер, чтобы перенести тот счёт, а если он закрыт, впишите новый "
            "ключ"
        ),
    )
    OLDER_READING = (
        (
            "is before {day}, the date of this month's reading, which it would replace. If that "
            "is meant, put {key} in a column Ключ"
        ),
        (
            "за этот месяц уже есть более позднее показание, от {day}. Чтобы всё же заменить его, "
            "впишите {key} в столбец «Ключ»"
        ),
    )

    # Returned rows
    TITLE = "To mend", "Исправить"
    REJECTED = "rejected", "отклонено"
    REJECTED_BY_OPERATOR = (
        (
            "an operator marked it as not in GIS. Look in the portal first: if GIS stores the "
            "first message after all, submitting this row makes a duplicate"
        ),
        (
            "оператор отметил, что записи нет в ГИС. Сначала проверьте личный кабинет: если ГИС "
            "всё же сохранит первое сообщение, эта строка создаст дубль"
        ),
    )
    SUBMIT_WITH_ADOPT = "Submit this row with --adopt.", "Подавайте эту строку с --adopt."
    TOO_LONG_FOR_A_CELL = (
        "Too long for a cell: mend the record where it came from.",
        "Не помещается в ячейку: исправьте запись там, откуда она пришла.",
    )
