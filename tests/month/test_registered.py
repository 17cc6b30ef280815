"""References to organisations by ОГРН, ОГРНИП or НЗА."""

import pytest

from gisrelay.simulations.fake_gis.elements import guid
from gisrelay.simulations.fake_gis.organisations import derived_guid
from tests.month.support import M, given, parents, send
from tests.month.test_numbers import refusal, stored
from tests.support import HOUR, HOUSE


def register(box, name, *, trader=False, **fields):
    company = box.gis.register.organisations.register(derived_guid(name), name, trader=trader)
    for field, value in fields.items():
        setattr(company, field, value)
    return company


def paid_by(number, **named):
    payer = {"Org": {"orgVersionGUID": named}}
    return M.account(number, PayerInfo=payer, Accommodation=[{"FIASHouseGuid": HOUSE}])


def supplied_by(company):
    line = {"ServiceType": {"book": 50, "code": "1"}, "Rate": 1, "TotalPayable": 1}
    return M.bill(
        "1", ChargeInfo=[{"HousingService": line | {"orgPPAGUID": {"ogrn": company.ogrn}}}]
    )


def lookups(box):
    return sum(each.operation == "exportOrgRegistry" for each in box.gis.requests)


def test_payers_of_every_kind_are_found_with_one_export_which_is_kept(make_box, official):
    box = make_box(schemas=official)
    head = register(box, "ООО Ромашка", kpp="770101001", has_account=False)
    branch = register(box, "Филиал", ogrn=head.ogrn, kpp="690102001", head=head.guid)
    trader = register(box, "Иванов Иван", trader=True)
    foreign = register(box, "Agency", ogrn="10150000001")

    given(
        box,
        paid_by("1", ogrn=head.ogrn),
        paid_by("2", ogrn=head.ogrn, kpp=branch.kpp),
        paid_by("3", ogrn=int(trader.ogrn)),
        paid_by("4", nza=foreign.ogrn),
    )
    box.advance(HOUR)
    given(box, paid_by("5", ogrn=head.ogrn))

    payers = {n.number: guid(n.element, ".//orgVersionGUID") for n in box.gis.accounts()}
    assert [payers[n] for n in "12345"] == [
        n.version for n in (head, branch, trader, foreign, head)
    ]
    assert lookups(box) == 1


def test_a_supplier_is_rejected_until_it_has_an_account_in_gis(box):
    company = register(box, "Водоканал", has_account=False)
    given(box, *parents("1", up_to="meter"))

    (item,) = send(box, supplied_by(company))
    assert "no account of its own in GIS" in refusal(item)
    company.has_account = True
    box.advance(HOUR)
    box.relay.operator("Anna", "it has one now").retry(item.key)
    box.relay.run_until_idle()

    assert guid(box.gis.held("bill")[0].element, ".//orgPPAGUID") == company.guid


def test_an_unknown_organisation_rejects_the_record_unsent(box):
    (item,) = send(box, paid_by("1", ogrn="1027700000000", kpp="770101001"))

    assert "no organisation 1027700000000/770101001" in refusal(item)
    assert not box.gis.accounts()


@pytest.mark.parametrize("by_name", [False, True])
def test_an_erasure_takes_what_the_registry_said_of_a_sole_trader(box, by_name):
    trader = register(box, "Sidorov Ivan", trader=True)
    (item,) = given(box, paid_by("1", ogrn=trader.ogrn))
    assert "Sidorov" in stored(box)

    box.relay.operator("Anna", "asked").erase(trader.guid if by_name else item.key)

    assert "Sidorov" not in stored(box)
    assert by_name or trader.ogrn not in stored(box)
