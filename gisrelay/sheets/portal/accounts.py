"""The portal's workbook of accounts."""

from gisrelay.sheets import cells
from gisrelay.sheets.columns import NOT_SENT, Column
from gisrelay.sheets.table import Sheet

_RECORD = Column("record", "", cells.identifier)

_MAIN = Sheet(
    "Основные сведения",
    {
        "№ записи": _RECORD,
        "Номер ЛС (иной идентификатор потребителя)|Номер ЛС": "AccountNumber",
        "Идентификатор ЖКУ": "AccountGUID:number",
        "Тип лицевого счета": "kind",
        "Является нанимателем": "IsRenter",
        "Лицевые счета на помещение(я) разделены": "isAccountsDivided",
        "Фамилия": "Surname",
        "Имя потребителя|Имя": "FirstName",
        "Отчество": "Patronymic",
        "СНИЛС потребителя": "SNILS",
        "Вид документа, удостоверяющего личность": "ID.Type",
        "Номер документа, удостоверяющего личность": "ID.Number",
        "Серия документа, удостоверяющего личность": "ID.Series",
        "Дата документа, удостоверяющего личность": "ID.IssueDate",
        "ОГРН/ОГРНИП потребителя": "ogrn",
        "НЗА потребителя": "nza",
        "КПП потребителя": "kpp",
        "Общая площадь, кв. м": "TotalSquare",
        "Жилая площадь, кв. м": "ResidentialSquare",
        "Отапливаемая площадь, кв. м": "HeatedArea",
        "Количество проживающих, чел.": "LivingPersonsNumber",
        "Единый лицевой счет": NOT_SENT,
    },
    needs=(_RECORD.field, "AccountNumber", "kind"),
    joined_by=(_RECORD.field,),
)

_PREMISES = Sheet(
    "Помещения",
    {
        "№ записи лицевого счета": _RECORD,
        "Адрес помещения": "address",
        "Глобальный уникальный идентификатор дома по ФИАС/Идентификационный код дома в ГИС ЖКХ|"
        "Глобальный уникальный идентификатор дома по ФИАС": "FIASHouseGuid",
        "Тип помещения/блок|Тип помещения": "premises",
        "Номер помещения/блока|Номер помещения": "PremisesGUID:flat",
        "Номер комнаты": "room",
        "Идентификатор дома, помещения, блока, комнаты, присвоенный ГИС ЖКХ": "PremisesGUID:number",
        "Доля внесения платы, размер доли в %": "SharePercent",
    },
    needs=(_RECORD.field,),
    constants={"is_a_place": "true"},
    main=_MAIN,
)

_REASONS = Sheet(
    "Основания",
    {
        "№ записи лицевого счета": _RECORD,
        "Тип основания": "contract",
        "Идентификатор основания": "ContractGUID",
        "Договор социального найма / Тип": "hire.Type",
        "Договор социального найма / Номер": "hire.ContractNumber",
        "Договор социального найма / Дата заключения": "hire.SigningDate",
        "Договор не является публичным и присутствует заключенный на бумажном носителе или в "
        "электронной форме": "supply.IsContract",
        "Договор ресурсоснабжения / Номер": "supply.ContractNumber",
        "Договор ресурсоснабжения / Дата заключения": "supply.SigningDate",
    },
    needs=(_RECORD.field,),
    main=_MAIN,
)

SHEETS = (_MAIN, _PREMISES, _REASONS)
