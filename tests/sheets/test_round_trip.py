"""Accounts, readings and payments that are written out and read back are the same records."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sheets.support import ACCOUNTS, PAYMENTS, READINGS, come_round
from tests.support import HOUSE

ids = st.from_regex(r"0{0,3}[1-9][0-9]{0,14}|[0-9]{1,3}[А-ГA-D]/[0-9]", fullmatch=True)
names = st.from_regex(r"[А-ЯЁ][а-яё]{1,8}([-' ][А-Я][а-я]{2})?", fullmatch=True).filter(
    lambda each: each.lower() != "удалить"
)
days = st.dates().map(lambda each: each.replace(year=1996 + each.year % 12 * 4).isoformat())
months = st.fixed_dictionaries(
    {"Year": st.integers(2000, 2049).map(str), "Month": st.integers(1, 12).map(str)}
)
true = st.just("true")
cleared = st.just({"clear": True})


def numbers(most, places):
    return st.decimals(0, most, places=places).map(lambda each: f"{each.normalize():f}")


def fields(optional=None, **required):
    return st.fixed_dictionaries(required, optional=optional or {})


def merged(*parts):
    return st.tuples(*parts).map(lambda each: {k: v for part in each for k, v in part.items()})


def book(number, *codes):
    return fields(book=st.just(number), code=st.sampled_from(codes))


def by(*ways):
    return st.one_of([fields(**{way: ids}) for way in ways])


place = st.one_of(
    fields(PremisesGUID=by("flat", "ref", "number") | st.uuids().map(str)),
    fields(PremisesGUID=fields(flat=ids, kind=st.sampled_from(["residential", "non-residential"]))),
    fields(LivingRoomGUID=fields(flat=ids, room=ids) | by("ref", "number")),
    fields(FIASHouseGuid=st.just(HOUSE)),
)
document = fields({"Series": ids}, Type=book(95, "1", "13"), Number=ids, IssueDate=days)
person = merged(
    fields(
        {"Patronymic": names, "Sex": st.sampled_from("MF"), "DateOfBirth": days},
        Surname=names,
        FirstName=names,
    ),
    fields({"SNILS": st.from_regex("[0-9]{11}", fullmatch=True)}) | fields(ID=document),
)
organisation = fields(
    orgVersionGUID=fields({"kpp": st.just("770101001")}, ogrn=st.just("1027700000000"))
)
reason = book(22, "5", "20") | fields(book=st.just(22), name=st.just("Дом признан аварийным"))
contract = fields(
    ContractNumber=ids, SigningDate=days, IsContract=st.sampled_from(["true", "false"])
)
accounts = merged(
    st.sampled_from([{"isUOAccount": "true"}, {"isCRAccount": "true"}]),
    fields(
        {
            "TotalSquare": numbers(10**6, 4) | cleared,
            "LivingPersonsNumber": numbers(99, 0) | cleared,
            "Accommodation": st.lists(place, min_size=1, max_size=3, unique_by=repr).flatmap(
                lambda some: st.tuples(
                    *(
                        merged(st.just(each), fields({"SharePercent": numbers(100, 2)}))
                        for each in some
                    )
                ).map(list)
            ),
            "PayerInfo": merged(
                fields({"IsRenter": true}), fields(Ind=person | cleared) | fields(Org=organisation)
            ),
            "Closed": fields(CloseReason=reason, CloseDate=days) | cleared,
            "AccountReasons": fields(
                SupplyResourceContract=st.lists(contract, min_size=1, max_size=2, unique_by=repr)
            ),
        },
        AccountNumber=ids,
    ),
)

taken, value = fields({"Period": months}, DateValue=days), numbers(10**9, 7)
one_rate = merged(taken, fields(MunicipalResource=book(2, "1", "2", "8"), MeteringValue=value))
electric = merged(taken, fields({"MeteringValueT2": value}, MeteringValueT1=value))
readings = merged(
    fields(MeteringDeviceRootGUID=by("serial", "ref", "number")),
    fields(OneRateDeviceValue=fields(CurrentValue=one_rate.map(lambda each: [each])))
    | fields(ElectricDeviceValue=fields(CurrentValue=electric)),
)

payments = st.just({"Cancel": "true"}) | merged(
    fields(
        {"OrderPeriod": months, "OnlinePayment": true}, OrderDate=days, Amount=numbers(10**9, 2)
    ),
    fields(ServiceID=by("account", "ref", "number") | st.just("40АА000123-01"))
    | fields(PaymentDocumentID=by("ref") | st.just("40АА000123-01-6111")),
)


@pytest.mark.parametrize(
    ("operation", "strategy"),
    [(ACCOUNTS, accounts), (READINGS, readings), (PAYMENTS, payments)],
    ids=["accounts", "readings", "payments"],
)
@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(
    data=st.data(), kind=st.sampled_from(["csv", "xlsx"]), language=st.sampled_from(["ru", "en"])
)
def test_rows_that_are_written_and_read_back_are_the_same_records(
    box, operation, strategy, data, kind, language
):
    made = [
        {"key": f"00{number}", "context": {"FIASHouseGuid": HOUSE}, "data": each}
        for number, each in enumerate(data.draw(st.lists(strategy, min_size=1, max_size=4)))
    ]

    assert come_round(box, operation, made, kind=kind, language=language) == made
