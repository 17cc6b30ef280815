"""The portal's workbooks of readings, for flats' meters and for common ones, in both releases."""

from gisrelay.sheets.table import Sheet

_BY_TARIFF = (
    "Показания / объем потребленных ресурсов за период по тарифу Т{0}|Значение показания (Т{0})"
)

SHEETS = (
    Sheet(
        "Импорт показаний ИПУ",
        {
            "Номер ПУ в ГИС ЖКХ": "MeteringDeviceRootGUID:number",
            "Коммунальный ресурс": "MunicipalResource",
            "Период, за который передаются показания": "Period",
            **{_BY_TARIFF.format(tariff): f"MeteringValueT{tariff}" for tariff in (1, 2, 3)},
            "Дата снятия показания": "DateValue",
            "Наличие технической возможности автоматического расчета потребляемого объема "
            "ресурса": "ConsumedVolume",
        },
        needs=("MeteringDeviceRootGUID:number", "MeteringValueT1", "DateValue"),
    ),
)
