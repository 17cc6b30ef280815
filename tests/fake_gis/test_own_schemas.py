from decimal import Decimal
from itertools import count
from random import Random

import pytest
from lxml import etree

from gisrelay.adapters.soap import examples
from gisrelay.adapters.soap.values import NUMBERS, fits
from gisrelay.domain.operations import POINTERS
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from gisrelay.simulations.fake_gis.operations import STATEFUL
from tests.fake_gis.client import BANK_DETAILS, body_for, catalog_of
from tests.fake_gis.variety import anything
from tests.support import made_up

OWN = catalog_of(DEMO_SCHEMAS)
EACH = pytest.mark.parametrize("name", OWN.names())

BANK = {"BankBIK": "0" * 9, "operatingAccountNumber": "4" * 20, "TransportGUID": BANK_DETAILS}


def pairs(ours, theirs):
    yield ours, theirs
    if not ours.is_plain:
        for name, inner in ours.fields.items():
            yield from pairs(inner, theirs.fields[name])


def edges(field):
    simple = field.body.simple
    if simple.base in NUMBERS:
        nines = ["9" * digits for digits in range(1, 27)]
        bounds = [Decimal(v) for name, v in simple.facets.items() if name.endswith("clusive")]
        near = [str(bound + step) for bound in bounds for step in (-1, 0, 1)]
        return ["0", "-1", *near, *nines, *(f"1.{each}" for each in nines)]
    lengths = (0, 1, *(int(v) for name, v in simple.facets.items() if name.endswith("ength")))
    return [examples.example(field), *simple.choices, *("1" * length for length in lengths)]


def point_at_the_first(body):
    """A supply contract's keys must name its own entries, as those that gisrelay writes do."""
    for item in body:
        for key in list(item.iter("{*}PairKey", "{*}AddressObjectKey")):
            names = POINTERS[etree.QName(key).localname]
            found = (item.findtext(f".//{{*}}{name}/{{*}}TransportGUID") for name in names)
            key.text, entry = next(filter(None, found), None), key.getparent()
            is_second = entry.getprevious() is not None and entry.getprevious().tag == entry.tag
            if key.getprevious() is not None and key.getprevious().tag == key.tag:
                entry.remove(key)
            elif (is_second or not key.text) and entry.getparent() is not None:
                entry.getparent().remove(entry)


def test_the_fake_keeps_state_for_every_operation_of_the_small_package():
    assert set(OWN.names()) == STATEFUL


@EACH
def test_an_operation_is_called_as_in_the_newest_package(name, newest):
    def call(operation):
        headers = operation.header.qname, operation.poll.header.qname
        return operation.service_name, operation.path, operation.action, operation.version, headers

    assert call(OWN.operation(name)) == call(catalog_of(newest).operation(name))


@EACH
def test_whatever_is_valid_in_the_small_package_is_valid_for_gis(name, official):
    ours, theirs = OWN.operation(name), catalog_of(official).operation(name)
    random, valid = Random(0), 0

    for _ in range(150):
        data = anything(ours.request, random, {"PaymentInformationKey": [BANK_DETAILS]})
        if "PaymentInformation" in data:
            data["PaymentInformation"] = BANK
        if name == "importAccountData" and official.name == "13.2.7.1":
            # Only the newer package, which the small one follows, lets an account lie nowhere.
            data["Account"] = [each for each in data["Account"] if "Accommodation" in each]
        if name == "importResponses" and official.name == "13.2.7.1":
            for answer in (n for each in data["action"] for n in each.get("responseData", ())):
                answer.pop("debtInfo", None)  # the older package has debtors in another place
        body = body_for(ours, data, map(made_up, count()))
        point_at_the_first(body)
        if not ours.violations(body):
            valid += 1
            assert [each.message for each in theirs.violations(body)] == []

    assert valid > 100


@EACH
def test_fields_repeat_as_often_as_in_gis_and_take_no_value_that_it_refuses(name, official):
    requests = OWN.operation(name).request, catalog_of(official).operation(name).request

    for ours, theirs in pairs(*requests):
        assert (ours.tag, ours.most) == (theirs.tag, theirs.most)
        if ours.is_plain and theirs.is_plain:
            taken = [each for each in edges(ours) if fits(ours.body.simple, each)]
            assert [each for each in taken if not fits(theirs.body.simple, each)] == [], ours.name
