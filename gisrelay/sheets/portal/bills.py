"""The portal's workbook of bills, whose sheets are joined by the bill's number."""

from gisrelay.sheets import cells
from gisrelay.sheets.columns import NOT_SENT, Column
from gisrelay.sheets.kinds import bill_columns as columns
from gisrelay.sheets.kinds.bill_columns import KIND, LINE_PERIOD, NAME, NUMBER, PAYABLE
from gisrelay.sheets.table import Sheet

LISTED = (
    "Реестровый номер справочника",
    "Наименование позиции справочника",
    "Реестровый номер позиции",
)
"""The headings of the book, the name and the code in the list of the provider's services."""

_NUMBER = {"Номер платежного документа": NUMBER}
_PAYEE = {
    "Поставщик услуги / ОГРН/ОГРНИП": "ogrn",
    "Поставщик услуги / КПП": "kpp",
    "Номер платежного реквизита": columns.BANK_NUMBER,
}
_ADJUSTMENTS = {
    "Всего начислено за расчетный период, руб.": "AccountingPeriodTotal",
    "Перерасчеты всего, руб.": "MoneyRecalculation",
    "Льготы, субсидии, руб.": "MoneyDiscount",
    "Порядок расчетов": "CalcExplanation",
}
_REPAIR = {
    "Размер взноса на кв.м, руб.": "Rate",
    **_ADJUSTMENTS,
    "Итого к оплате за расчетный период, руб.": PAYABLE,
    **_PAYEE,
}
_WHY = {"Основания перерасчетов": "recalculationReason", "Сумма, руб.": "sum"}
# The portal has no such columns. Rows that come back get them in place of the list of services.
_KIND = {"Вид услуги": KIND, "Входит в": columns.PART_OF}

_WHOLE = "(по всему платежному документу)"
_WITH_DEBT = f"Итого к оплате за расчетный период c учетом задолженности/переплаты, руб. {_WHOLE}"
_OWN, _COMMON = "индивидуальное потребление", "потребление при содержании общего имущества"

_MAIN = Sheet(
    "Разделы 1-2",
    {
        "Идентификатор ЖКУ": columns.SERVICE_ID,
        "Единый лицевой счет|ЕЛС": columns.UNIFIED,
        "Тип ПД": columns.TYPE,
        **_NUMBER,
        "Расчетный период": columns.PERIOD,
        "Общая площадь для ЛС": NOT_SENT,
        "Жилая площадь": NOT_SENT,
        "Отапливаемая площадь": NOT_SENT,
        "Количество проживающих": NOT_SENT,
        f"Сумма к оплате за расчетный период, руб. {_WHOLE}": "TotalPayableByPD",
        "Задолженность за предыдущие периоды": "DebtPreviousPeriods",
        "Аванс на начало расчетного периода": "AdvanceBllingPeriod",
        "Оплачено денежных средств, руб.": "PaidCash",
        "Учтены платежи, поступившие до указанного числа расчетного периода включительно": (
            "PaymentsTaken"
        ),
        "Дата последней поступившей оплаты": "DateOfLastReceivedPayment",
        "Субсидии, компенсации и иные меры соц. поддержки граждан, руб.": (
            "SubsidiesCompensationSocialSupport"
        ),
        _WITH_DEBT: "TotalPayableByPDWithDebtAndAdvance",
        "БИК банка|БИК": Column(columns.BILLS_BANK[0], "", cells.digits),
        "Расчетный счет": Column(columns.BILLS_BANK[1], "", cells.digits),
        **_REPAIR,
        **_WHY,
        "Итого к оплате за расчетный период по услугам, руб.": "TotalPayableByChargeInfo",
        "Сумма к оплате с учетом рассрочки платежа и процентов за рассрочку, руб.": (
            "totalPiecemealPaymentSum"
        ),
        "Итого к оплате по неустойкам и судебным расходам": "TotalByPenaltiesAndCourtCosts",
        "Дополнительная информация": "AdditionalInformation",
        "Предельный (максимальный) индекс изменения размера платы граждан за коммунальные услуги "
        "в муниципальном образовании, %": "LimitIndex",
        "Организация исполнитель / ОГРН/ОГРНИП": "provider.ogrn",
        "Организация исполнитель / КПП": "provider.kpp",
        "Идентификатор платежного документа": "PaymentDocumentID",
        f"(РАССЧИТАНО ГИС ЖКХ) {_WITH_DEBT}": NOT_SENT,
        "Суммы верны": columns.CONFIRM,
    },
    needs=(NUMBER, columns.SERVICE_ID, columns.PERIOD),
    constants={KIND: columns.REPAIR, columns.NEEDS_INCLUDED: "true"},
    joined_by=(NUMBER,),
)

_SERVICES = Sheet(
    "Разделы 3-6",
    {
        **_NUMBER,
        "Услуга": NAME,
        "Единица измерения": "Unit",
        f"{_OWN} / Способ определения объемов КУ": "determiningMethod",
        f"{_OWN} / Объем, площадь, количество": "Volume",
        f"{_COMMON} / Способ определения объемов КУ": "common.determiningMethod",
        f"{_COMMON} / Объем, площадь, количество": "common.Volume",
        "Тариф руб./единица измерения Размер платы на кв. м, руб.": "Rate",
        f"Размер платы за коммунальные услуги, руб. / {_OWN}": (
            "AmountOfPaymentMunicipalServiceIndividualConsumption"
        ),
        f"Размер платы за коммунальные услуги, руб. / {_COMMON}": (
            "AmountOfPaymentMunicipalServiceCommunalConsumption"
        ),
        **_ADJUSTMENTS,
        "Размер повышающего коэффициента": "Ratio",
        "Размер превышения платы, рассчитанной с применением повышающего коэффициента над размером "
        "платы, рассчитанной без учета повышающего коэффициента": "AmountOfExcessFees",
        "в жилых помещениях": "individualConsumptionNorm",
        f"на {_COMMON}": "houseOverallNeedsNorm",
        "индивидуальных (квартирных)": "individualConsumptionCurrentValue",
        "коллективных (общедомовых)": "houseOverallNeedsCurrentValue",
        "в помещениях дома": "houseTotalIndividualConsumption",
        "в целях содержания общего имущества": "houseTotalHouseOverallNeeds",
        **_WHY,
        "от платы за расчетный период": "paymentPeriodPiecemealPaymentSum",
        "от платы за предыдущие расчетные периоды": "pastPaymentPeriodPiecemealPaymentSum",
        "Проценты за рассрочку / руб.": "piecemealPaymentPercentRub",
        "Проценты за рассрочку / %": "piecemealPaymentPercent",
        "Сумма к оплате с учетом рассрочки платежа и процентов за рассрочку, руб.": (
            "piecemealPaymentSum"
        ),
        "Итого к оплате за расчетный период, руб. / Всего": PAYABLE,
        "в т. ч. за ком. усл. / индивид. потребление": (
            "MunicipalServiceIndividualConsumptionPayable"
        ),
        f"в т. ч. за ком. усл. / {_COMMON}": "MunicipalServiceCommunalConsumptionPayable",
        **_PAYEE,
        **_KIND,
    },
    needs=(NUMBER, NAME),
    main=_MAIN,
)

_DEBTS = Sheet(
    "ДПД",
    {
        **_NUMBER,
        "Услуга": NAME,
        "Период, ММ.ГГГГ|Период": LINE_PERIOD,
        "Итого к оплате за период, руб.": PAYABLE,
        **_PAYEE,
        **_KIND,
    },
    needs=(NUMBER, NAME, LINE_PERIOD),
    main=_MAIN,
)

_PENALTIES = Sheet(
    "Неустойки и судебные расходы",
    {
        **_NUMBER,
        "Вид начисления": NAME,
        "Основания начислений": "Cause",
        "Сумма, руб.": PAYABLE,
        **_PAYEE,
    },
    needs=(NUMBER, NAME),
    constants={KIND: columns.PENALTY},
    main=_MAIN,
)

_COMPONENTS = Sheet(
    "Составляющие стоимости ЭЭ",
    {**_NUMBER, "Наименование составляющей": NAME, "Сумма, руб": PAYABLE},
    needs=(NUMBER, NAME),
    constants={KIND: columns.COMPONENT},
    main=_MAIN,
)

_MONTHS_OF_REPAIR = Sheet(
    "Капитальный ремонт",
    {**_NUMBER, **_REPAIR, **_WHY, "Период начисления": LINE_PERIOD},
    needs=(NUMBER, PAYABLE),
    constants={KIND: columns.REPAIR},
    main=_MAIN,
)

_BANKS = Sheet(
    "Платежные реквизиты",
    {
        **_NUMBER,
        "Номер платежного реквизита": columns.BANK_NUMBER,
        "БИК банка": columns.BANK[0],
        "Расчетный счет": columns.BANK[1],
        "Сумма к оплате за расчетный период (руб) в рамках платежного реквизита": PAYABLE,
    },
    needs=(NUMBER, *columns.BANK),
    constants={KIND: columns.SHARE},
    main=_MAIN,
)

_LIST = Sheet(
    "Услуги исполнителя",
    {each: Column(each, "") for each in ("Наименование справочника", *LISTED)},
    needs=(),
)

SHEETS = (_MAIN, _SERVICES, _DEBTS, _PENALTIES, _COMPONENTS, _MONTHS_OF_REPAIR, _BANKS, _LIST)
