"""Phrases about the rows of a spreadsheet of bills."""

from gisrelay.domain.catalogue.text import Phrase


class BillSheetPhrase(Phrase):
    """Why some rows make no bill, or would make a wrong one."""

    # Lines
    NO_LINES = "the bill has no line with a service", "в документе нет ни одной строки с услугой"
    TWICE = (
        (
            "{name!r} is in this bill twice. Give it one row with its whole sum; or, if these are "
            "two bills, give each its own number"
        ),
        (
            "«{name}» встречается в документе дважды. Укажите услугу одной строкой с полной "
            "суммой, а если это два документа, дайте каждому свой номер"
        ),
    )
    NOT_FOR_THIS_KIND = (
        "GIS has no place for this in a line of the kind «{kind}», and the bill needs it",
        "у строки вида «{kind}» в ГИС нет такого поля, а без него документ будет неверным",
    )
    NOT_IN_A_DEBT_BILL = (
        "a debt bill cannot have a line of the kind «{kind}»",
        "в долговом документе не может быть строки вида «{kind}»",
    )
    ONLY_IN_A_DEBT_BILL = (
        "only capital repair, or a line of a debt bill, can have a period of its own",
        "свой период бывает только у капитального ремонта и у строк долгового документа",
    )
    ONE_YEAR = (
        "GIS takes capital repair by months only for all 12 of a year, with one supplier and bank",
        "капремонт по месяцам ГИС принимает только за все 12 месяцев года и одному получателю",
    )
    KIND_IS_UNCLEAR = (
        "the list of services has {name!r} in the books {books}; say which in a column Вид услуги",
        (
            "в списке услуг «{name}» есть в справочниках {books}; укажите нужный в столбце "
            "«Вид услуги»"
        ),
    )

    # Lines inside lines
    NO_WHOLE = (
        "must name the one line of this bill that this is part of, of the kind «{kind}»",
        "нужно назвать ту единственную строку вида «{kind}», в которую входит эта",
    )
    EMPTY_GROUP = (
        "no line is part of this group; name the group in the column Входит в of its services",
        "в группу не входит ни одна строка; назовите её в столбце «Входит в» у её услуг",
    )
    ARE_NEEDS_INCLUDED = (
        (
            "say whether the sum for upkeep includes the common needs (yes), or they are to be "
            "added to it (no); --set says it for a whole file"
        ),
        (
            "укажите, входят ли общие нужды в сумму за содержание (да) или их нужно к ней "
            "прибавить (нет); для всего файла это задаёт --set"
        ),
    )

    # Banks
    WHICH_BANK = (
        "the bill is paid to several bank accounts, so each line must say to which",
        "в документе несколько расчётных счетов, поэтому счёт нужен в каждой строке",
    )
    ONLY_REPAIR_HAS_A_BANK = (
        "is filled only for capital repair, which often has its own account; fill it here too",
        "заполнено только для капремонта, а у него часто отдельный счёт; заполните и здесь",
    )
    BANK_OF_THE_WHOLE = (
        "a line is paid to the same bank account as the line that it is part of",
        "строка оплачивается на тот же расчётный счёт, что и строка, в которую она входит",
    )
    BANK_TWICE = (
        "{name} is in two rows of this bill's payment details",
        "{name} повторяется в двух платёжных реквизитах этого документа",
    )
    NO_SUCH_BANK = (
        "this bill has no row of payment details with that number",
        "у этого документа нет платёжного реквизита с таким номером",
    )

    # Earlier bills
    FEWER_LINES = (
        (
            "this would replace an earlier version of the bill that has more lines. Give all of "
            "the bill's rows. If lines are to go, give its new total in a column Итого за период, "
            "or put {key} in a column Ключ"
        ),
        (
            "документ заменил бы прежнюю версию, в которой строк больше. Подайте все его строки. "
            "Если строки нужно убрать, укажите новый итог в столбце «Итого за период» или "
            "впишите {key} в столбец «Ключ»"
        ),
    )
    BILL_IN_OTHER_HOUSE = (
        "the key {key} has just been given to a bill of the house {house}; submit this one again",
        "ключ {key} только что занят документом дома {house}; подайте этот документ ещё раз",
    )
