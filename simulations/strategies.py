"""Hypothesis strategies for GIS's records. Everything drawn is valid under the official schemas."""

from datetime import date

from hypothesis import strategies as st

from gisrelay.domain.recipes.housing.accounts import KINDS
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import Fault


def guids() -> st.SearchStrategy[str]:
    """Return a strategy for GUIDs in lower case."""
    return st.uuids().map(str)


def texts(max_size: int) -> st.SearchStrategy[str]:
    """Return a strategy for any text that XML can carry, favouring markup and Cyrillic."""
    characters = st.one_of(
        st.sampled_from("<>&\"' \t\r\nёЁЖж]-"),
        st.characters(min_codepoint=0x20, codec="utf-8", exclude_characters="\ufffe\uffff"),
    )
    return st.text(characters, min_size=1, max_size=max_size)


def account_numbers() -> st.SearchStrategy[str]:
    """Return a strategy for account numbers, with leading zeros and Cyrillic lookalike letters."""
    return st.from_regex(r"[0-9AАBВ]{1,12}(-[0-9]{1,3})?", fullmatch=True)


def account_data(house: str, *, closed: bool = True) -> st.SearchStrategy[Data]:
    """Return a strategy for the `data` of an account in a house.

    With `closed=False`, it never draws a closed account.
    """
    areas = st.decimals(0, 100_000, places=4)
    days = st.dates(date(1900, 1, 1), date(2100, 1, 1))
    person = st.fixed_dictionaries(
        {"Surname": texts(256), "FirstName": texts(256)},
        optional={
            "Patronymic": texts(256),
            "Sex": st.sampled_from("MF"),
            "DateOfBirth": days,
            "SNILS": st.from_regex(r"[0-9]{11}", fullmatch=True),
        },
    )
    closing = st.fixed_dictionaries(
        {
            "CloseReason": st.fixed_dictionaries({"Code": st.just("1"), "GUID": guids()}),
            "CloseDate": days,
        },
        optional={"Description": texts(250)},
    )
    place = st.fixed_dictionaries(
        {"FIASHouseGuid": st.just(house)}, optional={"SharePercent": st.decimals(0, 100, places=2)}
    )
    required: dict[str, st.SearchStrategy[object]] = {
        "AccountNumber": account_numbers(),
        "Accommodation": st.lists(place, min_size=1, max_size=3),
        "PayerInfo": st.fixed_dictionaries({}, optional={"IsRenter": st.just(True), "Ind": person}),
    }
    optional: dict[str, st.SearchStrategy[object]] = {
        "LivingPersonsNumber": st.integers(0, 9999),
        "TotalSquare": areas,
        "ResidentialSquare": areas,
        "HeatedArea": areas,
        "AccountReasons": guids().map(lambda each: {"TKOContract": [{"ContractGUID": each}]}),
        **({"Closed": closing} if closed else {}),
    }
    fields = st.fixed_dictionaries(required, optional=optional)
    return st.builds(lambda kind, rest: {kind: True, **rest}, st.sampled_from(KINDS), fields)


def accounts(org: str, house: str, *, max_size: int = 10) -> st.SearchStrategy[list[Data]]:
    """Return a strategy for lists of live accounts, as records for `submit_many`.

    Each record has a different account number, which is also its key.
    """
    records = account_data(house, closed=False).map(
        lambda data: {
            "org": org,
            "key": data["AccountNumber"],
            "context": {"FIASHouseGuid": house},
            "data": data,
        }
    )
    return st.lists(records, min_size=1, max_size=max_size, unique_by=lambda record: record["key"])


def faults() -> st.SearchStrategy[Fault]:
    """Return a strategy for any fault that the fake GIS can play."""
    return st.sampled_from(Fault)
