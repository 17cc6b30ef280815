"""Phrases about matching payments to bills."""

from gisrelay.domain.catalogue.text import Phrase


class MatchPhrase(Phrase):
    """Why a match is refused or rejected, or stands in a bill's way."""

    # As it is submitted
    NOT_A_FLAG = "must be true or false", "нужно true или false"
    NOT_A_BILL = (
        'must be {{"ref": KEY}}, or GIS\'s id of the bill, such as 10АА000001-01-6121',
        'нужно {{"ref": KEY}} или идентификатор документа в ГИС, например 10АА000001-01-6121',
    )
    NOT_A_SUM = (
        "must be a sum in roubles above zero, with at most two decimals, such as 120.50",
        "нужна сумма в рублях больше нуля, не более двух знаков после точки, например 120.50",
    )
    NOT_A_SPLIT = (
        "must be a list with a service and an amount for each line",
        "нужен список, где для каждой строки указаны услуга и сумма",
    )
    NOT_A_MONTH = "must be a month such as 2026-11", "нужен месяц, например 2026-11"
    ONE_SERVICE = "must have exactly one of {kinds}", "нужно ровно одно из полей {kinds}"
    NOT_THE_SPLIT_S_SUM = (
        "differs from the sum of the split, which is {total}",
        "не равна сумме по строкам, которая составляет {total}",
    )
    CANNOT_CHANGE = (
        (
            'has a match already, and GIS cannot change one. Submit {{"Cancel": true}} first, '
            "or use a new key for another match"
        ),
        (
            "под этим ключом уже есть квитирование, а изменить его в ГИС нельзя. Сначала отправьте "
            '{{"Cancel": true}} или возьмите новый ключ для другого квитирования'
        ),
    )
    SENT_LINE_BY_LINE = (
        (
            "has a record in the schema's own form. To cancel it, give the payment and the bill "
            'beside "Cancel": true'
        ),
        (
            "под этим ключом запись в формате схемы. Чтобы отменить её, укажите payment и bill "
            'рядом с "Cancel": true'
        ),
    )

    # Once GIS has been read
    BILL_UNSEEN = "GIS does not show the bill {bill}", "ГИС не показывает документ {bill}"
    BILL_NOT_ISSUED = (
        "the bill {bill} is withdrawn or is a draft",
        "документ {bill} отозван или остаётся проектом",
    )
    PAYMENT_UNSEEN = (
        (
            "GIS does not show the payment {payment}, so a match could not be checked. `retry` "
            "once it does, or submit each line as a PaymentDocumentAck, which goes unchecked"
        ),
        (
            "ГИС не показывает платёж {payment}, поэтому квитирование нельзя было бы проверить. "
            "Выполните `retry`, когда он появится, или отправьте каждую строку как "
            "PaymentDocumentAck, без проверки"
        ),
    )
    PAYMENT_ANNULLED = "the payment is annulled", "платёж аннулирован"
    UNCLEAR = (
        "the lines that GIS lists for the payment {payment} do not add up to its matched sum",
        "строки квитирования платежа {payment} в ГИС не сходятся с его сквитированной суммой",
    )
    PAYMENT_TOO_SMALL = (
        "the payment has only {free} ₽ left to match",
        "у платежа осталось только {free} ₽ для квитирования",
    )
    BILL_TOO_SMALL = (
        "the bill has only {unpaid} ₽ left to match",
        "в документе осталось только {unpaid} ₽ для квитирования",
    )
    LINE_TOO_SMALL = (
        "{place}: that line of the bill has only {unpaid} ₽ left to match",
        "{place}: в этой строке документа осталось только {unpaid} ₽ для квитирования",
    )
    NO_SUCH_LINE = "{place}: the bill has no such line", "{place}: в документе нет такой строки"
    SEVERAL_LINES = (
        "{place}: the bill has several such lines; give the period",
        "{place}: в документе несколько таких строк; укажите period",
    )
    MATCHED_OTHERWISE = (
        (
            "GIS has {held} ₽ of this payment matched to this bill, in a way that cannot be "
            'completed. Submit the payment and the bill with "Cancel": true, then match again'
        ),
        (
            "в ГИС с этим документом уже сквитировано {held} ₽ этого платежа, и дополнить это "
            'нельзя. Отправьте payment и bill с "Cancel": true, затем сквитируйте заново'
        ),
    )
    NOTHING_TO_CANCEL = (
        "this key has no match; give the payment and the bill whose match is to be cancelled",
        "под этим ключом нет квитирования; укажите payment и bill, чьё квитирование отменить",
    )
    ANOTHER_MATCH = (
        "this key has the match {held}; cancel another one under a key of its own",
        "под этим ключом квитирование {held}; другое отменяйте под отдельным ключом",
    )
    NOT_STORED = (
        "GIS did not store the match as it was sent, and holds none of it",
        "ГИС не сохранила квитирование в отправленном виде, и от него ничего не осталось",
    )

    # Of a bill
    BILL_IS_MATCHED = (
        (
            'the bill is matched to a payment. Submit {{"Cancel": true}} to importAcknowledgment '
            "under {keys}, then retry the bill"
        ),
        (
            'документ сквитирован с платежом. Отправьте {{"Cancel": true}} в importAcknowledgment '
            "для {keys}, затем повторите отправку документа"
        ),
    )
    BILL_WAS_MATCHED = (
        "the bill is matched to a payment. Cancel the match, then retry the bill",
        "документ сквитирован с платежом. Отмените квитирование и повторите отправку документа",
    )
