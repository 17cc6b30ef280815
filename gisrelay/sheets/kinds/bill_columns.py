"""The columns of bills. Most fields have the names that GIS gives them."""

from dataclasses import replace

from gisrelay.sheets import cells
from gisrelay.sheets.columns import ADDRESS, COMMON, HOUSE, NOT_SENT, Column

PERIOD, NUMBER, TYPE, DEBT_BILL = "period", "PaymentDocumentNumber", "bill type", "debt"
WITHDRAW, CONFIRM, NEEDS_INCLUDED = "Withdraw", "ConfirmAmountsCorrect", "needs included"
ACCOUNT, SERVICE_ID, UNIFIED = "AccountGuid:account", "AccountGuid:number", "AccountGuid:unified"
ACCOUNTS = (ACCOUNT, SERVICE_ID, "AccountGuid:ref", "AccountGuid", UNIFIED)
TOTALS = ("TotalPayableByPD", "TotalPayableByChargeInfo")

SERVICES = ("ServiceType:name", "ServiceType:code", "ServiceType:ref")
NAME, CODE, SERVICE_KEY = SERVICES
KIND, PART_OF, LINE_PERIOD, PAYABLE = "kind", "part of", "line period", "TotalPayable"
BANK, BANK_NUMBER = ("BankBIK", "operatingAccountNumber"), "PaymentInformationKey"
BILLS_BANK = tuple(f"bill.{each}" for each in BANK)  # the portal's, for lines that name no other
PAYEES_ACCOUNT = "account at the payee"
LINE_DEBT = "DebtPreviousPeriodsOrAdvanceBillingPeriod"

UTILITY, HOUSING, EXTRA, REPAIR, PENALTY = "utility", "housing", "additional", "repair", "penalty"
NEED, RESOURCE, GROUP, COMPONENT, SHARE = "need", "resource", "group", "component", "bank"
KINDS = cells.Choice(
    {
        UTILITY: "Коммунальная услуга|Utility|Коммунальная|КУ|Главная коммунальная услуга",
        HOUSING: "Жилищная услуга|Housing|Жилищная|ЖУ|Вид жилищной услуги",
        EXTRA: "Дополнительная услуга|Additional|Дополнительная|ДУ|Вид дополнительной услуги",
        REPAIR: "Капитальный ремонт|Capital repair|Капремонт|КР",
        PENALTY: "Неустойка|Penalty|Пени|Неустойки и судебные расходы",
        NEED: "Общие нужды|Common need|ОДН|КР на СОИ|Главный коммунальный ресурс",
        RESOURCE: "Вид ресурса|Resource|Вид коммунального ресурса",
        GROUP: "Группа услуг|Group|Вид коммунальной услуги",
        COMPONENT: "Составляющая стоимости|Cost component",
        SHARE: "Платежный реквизит|Payment details",
    }
)

_TYPES = cells.Choice({"current": "Текущий|Current", DEBT_BILL: "Долговой|Debt"})
_METHODS = cells.Choice(
    {"M": "Прибор учета|Meter|ПУ|ИПУ|ОДПУ|Счетчик", "N": "Норматив|Norm", "O": "Иное|Other"}
)

# fmt: off
_NAMING = (
    ADDRESS,
    HOUSE,
    Column(ACCOUNT, "Номер ЛС|Account number|ЛС|№ ЛС|Лицевой счет|Номер лицевого счета|Account",
           cells.identifier),
    *(Column(field, headings, read, in_template=False) for field, headings, read in (
        (SERVICE_ID, "Идентификатор ЖКУ|Service ID", cells.identifier),
        (UNIFIED, "ЕЛС|Unified account|Единый лицевой счет", cells.identifier),
        ("AccountGuid:ref", "Ключ ЛС|Account key", cells.identifier),
        ("AccountGuid", "GUID лицевого счета|Account GUID", cells.guid),
        (TYPE, "Тип ПД|Bill type", _TYPES),
    )),
    Column(PERIOD, "Период|Period|Расчетный период|Месяц|Month", cells.month),
    Column(NUMBER, "Номер ПД|Bill number|Номер платежного документа|Номер квитанции|"
           "Номер документа", cells.identifier),
)

_OF_AN_EVERYDAY_LINE = (
    Column(NAME, "Услуга|Service|Наименование услуги|Название услуги|Вид начисления"),
    Column(KIND, "Вид услуги|Kind of service|Тип услуги", KINDS),
    Column(PART_OF, "Входит в|Part of"),
    Column("Volume", "Объем|Volume|Количество|Расход|Объем потребления", cells.signed),
    Column("Unit", "Единица измерения|Unit|Ед. изм."),
    Column("determiningMethod", "Способ определения объема|Volume found by", _METHODS),
    Column("Rate", "Тариф|Rate|Тариф, руб.|Ставка", cells.signed),
    Column("AccountingPeriodTotal", "Начислено|Charged|Начислено, руб.|Всего начислено",
           cells.signed),
    Column("MoneyRecalculation", "Перерасчет|Recalculation|Перерасчеты|Перерасчет, руб.",
           cells.signed),
    Column("recalculationReason", "Основание перерасчета|Recalculation reason|"
           "Основания перерасчетов|Причина перерасчета"),
    Column("MoneyDiscount", "Льготы|Benefits|Льгота|Льготы, субсидии|Льготы, руб.", cells.number),
    Column(PAYABLE, "К оплате|To pay|К оплате, руб.|Сумма к оплате", cells.signed),
    Column("BankBIK", "БИК|BIK|БИК банка", cells.digits),
    Column("operatingAccountNumber", "Расчетный счет|Bank account|Р/с", cells.digits),
)

_OF_A_RARER_LINE = (
    Column(CODE, "Код услуги в ГИС ЖКХ|Service GIS code", cells.identifier),
    Column(SERVICE_KEY, "Ключ услуги|Service key", cells.identifier),
    Column(LINE_PERIOD, "Период строки|Line period", cells.month),
    Column("Cause", "Основание начисления|Cause|Основания начислений"),
    Column("CalcExplanation", "Порядок расчетов|Workings"),
    Column("common.determiningMethod", "Способ определения объема на общие нужды|"
           "Common volume found by", _METHODS),
    *(Column(field, headings, cells.signed) for field, headings in (
        ("common.Volume", "Объем на общие нужды|Common volume"),
        ("sum", "Сумма по основанию перерасчета|Sum for the recalculation reason"),
        ("AmountOfPaymentMunicipalServiceIndividualConsumption",
         "Плата за индивидуальное потребление|Charged for own use"),
        ("AmountOfPaymentMunicipalServiceCommunalConsumption",
         "Плата за общие нужды|Charged for common use"),
        ("MunicipalServiceIndividualConsumptionPayable",
         "К оплате за индивидуальное потребление|To pay for own use"),
        ("MunicipalServiceCommunalConsumptionPayable",
         "К оплате за общие нужды|To pay for common use"),
        ("Ratio", "Повышающий коэффициент|Multiplier"),
        ("AmountOfExcessFees", "Превышение платы|Excess by the multiplier"),
        ("individualConsumptionNorm", "Норматив|Norm"),
        ("houseOverallNeedsNorm", "Норматив на общие нужды|Common norm"),
        ("individualConsumptionCurrentValue", "Показания ИПУ|Own meter's reading"),
        ("houseOverallNeedsCurrentValue", "Показания ОДПУ|Common meter's reading"),
        ("houseTotalIndividualConsumption", "Объем в помещениях дома|House's volume in premises"),
        ("houseTotalHouseOverallNeeds", "Объем дома на общие нужды|House's common volume"),
        ("paymentPeriodPiecemealPaymentSum", "Рассрочка за этот период|Instalment for this period"),
        ("pastPaymentPeriodPiecemealPaymentSum",
         "Рассрочка за прошлые периоды|Instalment for past periods"),
        ("piecemealPaymentPercentRub", "Проценты за рассрочку, руб.|Instalment interest"),
        ("piecemealPaymentSum", "К оплате с рассрочкой|To pay with instalments"),
        (LINE_DEBT, "Долг или аванс по строке|Line's debt or advance"),
        ("Penalties", "Неустойка по строке|Line's penalty"),
        ("ServiceProviderPenalties", "Штраф исполнителя по строке|Line's fine on the provider"),
        ("StateFees", "Госпошлина по строке|Line's state fees"),
        ("CourtCosts", "Судебные издержки по строке|Line's court costs"),
        ("TotalPayableOverall", "Итого по строке с долгом|Line's total with debt"),
    )),
    Column("piecemealPaymentPercent", "Ставка рассрочки, %|Instalment rate, %", cells.percent),
    Column("ogrn", "ОГРН поставщика|Supplier's OGRN", cells.identifier),
    Column("kpp", "КПП поставщика|Supplier's KPP", cells.identifier),
    Column("guid", "GUID поставщика|Supplier's GUID", cells.guid),
    Column(BANK_NUMBER, "Номер платежного реквизита|Payment details number", cells.identifier),
    Column(PAYEES_ACCOUNT, "Номер ЛС у получателя|Account number at the payee", cells.identifier),
)

OF_THE_WHOLE = (
    Column("DebtPreviousPeriods", "Задолженность|Debt|Долг|Задолженность за предыдущие периоды",
           cells.signed, can_clear=True),
    Column("AdvanceBllingPeriod", "Аванс|Advance|Переплата|Аванс на начало расчетного периода",
           cells.signed, can_clear=True),
    Column("PaidCash", "Оплачено|Paid", cells.signed, can_clear=True),
    Column("TotalPayableByPD", "Итого за период|Total for the period|Итого по документу",
           cells.signed),
    Column("TotalPayableByPDWithDebtAndAdvance", "Итого с долгом и авансом|"
           "Total with debt and advance", cells.signed),
    *(Column(field, headings, cells.signed, in_template=False) for field, headings in (
        ("TotalPayableByChargeInfo", "Итого по услугам|Total for services"),
        ("TotalByPenaltiesAndCourtCosts", "Итого по неустойкам|Total for penalties"),
        ("TotalPayableOverallByChargeInfo", "Итого по услугам с долгом|Services with debt"),
        ("totalPiecemealPaymentSum", "Итого с рассрочкой|Total with instalments"),
    )),
    *(Column(field, names, read, in_template=False, can_clear=True) for field, names, read in (
        ("DateOfLastReceivedPayment", "Дата последней оплаты|Last paid on", cells.day),
        ("PaymentsTaken", "Учтены платежи до числа|Payments counted until day", cells.number),
        ("SubsidiesCompensationSocialSupport", "Субсидии и компенсации|Subsidies", cells.signed),
        ("LimitIndex", "Предельный индекс, %|Limit index, %", cells.percent),
        ("AdditionalInformation", "Дополнительная информация|Additional information", cells.text),
    )),
    Column("PaymentDocumentID", "Идентификатор платежного документа|Bill ID", cells.identifier,
           in_template=False),
)
"""The cells that go into a bill's data as they are."""

COLUMNS = (
    *_NAMING,
    *(replace(each, per_line=True) for each in _OF_AN_EVERYDAY_LINE),
    *(replace(each, per_line=True, in_template=False) for each in _OF_A_RARER_LINE),
    *OF_THE_WHOLE,
    Column(NEEDS_INCLUDED, "Общие нужды входят в содержание|Upkeep includes common needs",
           cells.true_or_false),
    *(Column(field, headings, read, in_template=False) for field, headings, read in (
        ("provider.ogrn", "ОГРН исполнителя|Provider's OGRN", cells.identifier),
        ("provider.kpp", "КПП исполнителя|Provider's KPP", cells.identifier),
        ("provider.guid", "GUID исполнителя|Provider's GUID", cells.guid),
        (CONFIRM, "Суммы верны|Sums are correct", cells.yes_or_no),
        (NOT_SENT, "Плательщик|Payer|ФИО|Квартира|Кв.|Площадь|Общая площадь", cells.text),
    )),
    Column(WITHDRAW, "Отозвать|Withdraw", cells.yes_or_no),
    *COMMON,
)
# fmt: on
