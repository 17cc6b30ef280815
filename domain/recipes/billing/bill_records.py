"""Turns an exported bill into a record that keeps the workings of its lines and its banks."""

from collections.abc import Mapping
from typing import Any

from gisrelay.domain.links import SERVICE_FIELD
from gisrelay.domain.recipes.pulling import Surroundings
from gisrelay.domain.recipes.spellings import caseless, number
from gisrelay.domain.values import Data, repeated

POINTER = "PaymentInformationKey"

SERVICE_LINES = {50: "HousingService", 51: "MunicipalService", 1: "AdditionalService"}

_BOOK_OF_LINE = {line: book for book, line in SERVICE_LINES.items()} | {
    "MunicipalResource": 2,
    "TypeMunicipalService": 3,
    "PenaltiesAndCourtCosts": 329,
    "GeneralMunicipalResource": 337,
}
_COMPONENT, _BOOK_OF_COMPONENTS = "nameComponent", 331
_BANKS, _BANK_ID = "PaymentInformation", "PaymentInformationGuid"
_PAYABLE = "TotalPayableByPaymentInformation"
_OF_A_BANK = ("BankBIK", "operatingAccountNumber")
_OF_A_SHARE = (
    _PAYABLE,
    "DebtPreviousPeriodsOrAdvanceBillingPeriod",
    "TotalPayableWithDebtAndAdvance",
    "AccountNumber",
)
_IN_THE_CONTEXT = ("PaymentProviderInformation",)
_NOT_DATA = ("PaymentDocumentID", "Expose", "Year", "Month", _BANKS, *_IN_THE_CONTEXT)


def data_and_context(bill: Data) -> tuple[Data, Data]:
    """Return the bill's data, and the context that has its bank details.

    An export names a line's bank by a GUID, and an import by its place in the context.
    """
    banks = repeated(bill.get(_BANKS))
    places = {caseless(each.get(_BANK_ID, "")): str(n) for n, each in enumerate(banks, start=1)}
    data = _pointing({name: each for name, each in bill.items() if name not in _NOT_DATA}, places)
    shares = [_picked(each, _OF_A_SHARE) for each in banks]
    if len(shares) > 1:
        data["DetailsPaymentInformation"] = [
            {POINTER: str(n)} | each for n, each in enumerate(shares, start=1)
        ]
    elif shares and not _only_repeats_the_total(shares[0], bill):
        data["PaymentInformationDetails"] = shares[0]
    context = {_BANKS: [_picked(each, _OF_A_BANK) for each in banks]}
    return data, context | _picked(bill, _IN_THE_CONTEXT)


def with_names(value: Any, around: Surroundings, line: str = "") -> Any:  # noqa: ANN401
    """Return a bill's data with its services by name, wherever a name means only that service."""
    if isinstance(value, list):
        return [with_names(each, around, line) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {name: with_names(each, around, name) for name, each in value.items()}
    if line in _BOOK_OF_LINE and SERVICE_FIELD in fields:
        fields[SERVICE_FIELD] = around.element(_BOOK_OF_LINE[line], fields[SERVICE_FIELD])
    if _COMPONENT in fields:
        fields[_COMPONENT] = around.element(_BOOK_OF_COMPONENTS, fields[_COMPONENT])
    return fields


def lacks_a_unit(data: Data) -> bool:
    """Return whether a resource for common needs has a rate or a volume, and no unit for them."""
    return any(
        "Unit" not in resource and ("Rate" in resource or "Consumption" in resource)
        for charge in repeated(data.get("ChargeInfo"))
        for resource in repeated(charge.get("HousingService", {}).get("MunicipalResource"))
    )


def _only_repeats_the_total(share: Data, bill: Data) -> bool:
    """Return whether GIS can work the share out. Left in, it would go stale in an edited bill."""
    total = number(bill.get("TotalPayableByPD", ""))
    return all(name == _PAYABLE and number(value) == total for name, value in share.items())


def _picked(fields: Data, names: tuple[str, ...]) -> Data:
    return {name: fields[name] for name in names if name in fields}


def _pointing(value: Any, places: Mapping[str, str]) -> Any:  # noqa: ANN401
    if isinstance(value, list):
        return [_pointing(each, places) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {name: _pointing(each, places) for name, each in value.items() if name != _BANK_ID}
    if bank := value.get(_BANK_ID) or value.get(POINTER):
        fields[POINTER] = places.get(caseless(bank), bank)
    return fields
