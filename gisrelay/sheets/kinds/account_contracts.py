"""The columns of the contracts that an account rests on (основания)."""

from collections.abc import Iterator, Sequence

from gisrelay.domain.catalogue import SheetPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets import cells
from gisrelay.sheets.building import from_lines, leaves, picked, reference, require
from gisrelay.sheets.columns import Column, Values

_SUPPLY, _HIRE = "SupplyResourceContract", "SocialHireContract"
_KIND, _GUID, _KEY = "contract", "ContractGUID", "ContractGUID:ref"
_FIELDS = {
    _SUPPLY: ("supply.ContractNumber", "supply.SigningDate", "supply.IsContract"),
    _HIRE: ("hire.ContractNumber", "hire.SigningDate", "hire.Type"),
}

_KINDS = cells.Choice(
    {
        _SUPPLY: "Договор ресурсоснабжения|Supply contract|"
        "Договор ресурсоснабжения (ЛС РСО или ЛС РЦ)",
        _HIRE: "Договор найма|Hire contract|"
        "Договор социального найма жилого помещения (ЛС ОГВ/ОМС или ЛС РЦ)",
    }
)
_HIRES = cells.Choice(
    {
        "D": "Договор социального найма жилого помещения",
        "S": "Договор найма жилого помещения жилищного фонда социального использования",
        "M": "Договор найма жилого помещения государственного или муниципального жилищного фонда",
    }
)

COLUMNS = tuple(
    Column(field, headings, read, in_template=False, per_line=True)
    for field, headings, read in (
        (_KIND, "Тип основания|Contract kind", _KINDS),
        (_GUID, "GUID договора|Contract GUID", cells.guid),
        (_KEY, "Ключ договора|Contract key", cells.identifier),
        ("supply.ContractNumber", "Номер договора РСО|Supply contract number", cells.identifier),
        ("supply.SigningDate", "Дата договора РСО|Supply contract date", cells.day),
        ("supply.IsContract", "Договор РСО непубличный|Supply contract is signed",
         cells.true_or_false),
        ("hire.ContractNumber", "Номер договора найма|Hire contract number", cells.identifier),
        ("hire.SigningDate", "Дата договора найма|Hire contract date", cells.day),
        ("hire.Type", "Тип договора найма|Hire contract type", _HIRES),
    )
)  # fmt: skip


def reasons_of(lines: Sequence[Values]) -> Data:
    """Return the `AccountReasons` that an account's lines give, which may be nothing."""
    reasons: dict[str, list[Data]] = {}
    own = (line for line in lines if any(each.field in line for each in COLUMNS))
    for each in from_lines(own, _contract):
        ((kind, contract),) = each.items()
        if contract not in reasons.setdefault(kind, []):
            reasons[kind].append(contract)
    if reasons.get(_HIRE, [])[1:]:
        raise InvalidRecordError(Problem(_FIELDS[_HIRE][0], SheetPhrase.TWO_VALUES()))
    return {kind: found[0] if kind == _HIRE else found for kind, found in reasons.items()}


def lines_of(reasons: Data) -> Iterator[dict[str, object]]:
    """Yield a line for each contract: the reverse of `reasons_of`."""
    for kind, fields in _FIELDS.items():
        columns = {field.partition(".")[2]: field for field in fields}
        for contract in repeated(reasons.get(kind)):
            yield {_KIND: kind} | {
                columns.get(name, name): n for name, n in leaves(contract).items()
            }


def _contract(line: Values) -> Data:
    kinds = {kind for kind, fields in _FIELDS.items() if picked(line, *fields)}
    kinds |= set(picked(line, _KIND).values())
    if len(kinds) != 1:
        cause = SheetPhrase.ONE_CONTRACT_A_ROW() if kinds else SheetPhrase.NO_VALUE()
        raise InvalidRecordError(Problem(_KIND, cause))
    (kind,) = kinds
    # An id names the contract alone, and the portal's number and date only describe it.
    if named := next((each for each in (_GUID, _KEY) if each in line), None):
        return {kind: reference(line, named)}
    require(line, *_FIELDS[kind])
    return {kind: {field.partition(".")[2]: line[field] for field in _FIELDS[kind]}}
