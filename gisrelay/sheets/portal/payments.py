"""The portal's workbook of the payments that an organisation took itself."""

from gisrelay.sheets.table import Sheet

SHEETS = (
    Sheet(
        "Основные сведения",
        {
            "Сумма средств, принятых в качестве Платежа": "Amount",
            "Дата внесения платы/ дата поступления средств, внесённых в качестве оплаты|"
            "Дата внесения платы": "OrderDate",
            "Период оплаты": "OrderPeriod",
            "Идентификатор платежного документа": "PaymentDocumentID",
            "Идентификатор жилищно-коммунальных услуг": "ServiceID",
        },
        needs=("Amount", "OrderDate"),
    ),
)
