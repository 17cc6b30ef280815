"""A record's content reads in people's words, on its page and in its bundle."""

import re

import pytest
from lxml import html

import gisrelay
from gisrelay.adapters.soap.catalog import Catalog
from gisrelay.api.description import Description
from gisrelay.audit.formats.v2 import Report
from gisrelay.domain.values import GUID
from gisrelay.operations import load_registry
from gisrelay.simulations.everyday_bill import everyday_bill
from gisrelay.simulations.month import Entry, by_number
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.services import BY_KEY, Services
from gisrelay.simulations.supply import Supplier
from tests.audit.support import PAYER
from tests.console.support import client_of, page, stream
from tests.month.support import M, given, parents, put, send
from tests.support import HOUSE, ORG, made_up

SCHEMA_NAME = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
LATIN_OR_GUID = re.compile(r"[A-Za-z]{3,}|[0-9a-f]{8}-")


@pytest.fixture(scope="module")
def month():
    """A relay with an everyday record of each built-in operation."""
    with Sandbox() as box:
        supplier = Supplier(ORG, HOUSE)
        match = {"payment": {"ref": "payment 1 2026-12 #1"}, "bill": {"ref": "bill 1 2026-12"}}
        given(box, M.building(), M.entrance(), M.flat("1"), M.account("1", PayerInfo=PAYER))
        given(box, *Services(ORG).everyday(), M.meter("1"), M.reading("1"))
        given(box, everyday_bill(M, "1", services=BY_KEY), M.payment("1"))
        send(box, Entry("importAcknowledgment", {"org": ORG, "key": "match", "data": match}))
        put(box, supplier.contract("1"), supplier.address("1"), M.debt_answer(made_up(7)))
        yield box.relay


def fields(relay, key, language="ru"):
    """The label, text and link of each field on a record's page."""
    shown = page(client_of(relay).get(f"/record/{stream(relay, key)}?lang={language}"))
    return [
        (each.getprevious().text, each.text_content(), "".join(each.xpath("a/@href")))
        for each in shown.xpath("//*[contains(@class, 'content')]//dd")
    ]


def bundle(relay, tmp_path, *key, **options):
    (path := tmp_path / "bundle.html").write_text(relay.audit.export(*key, **options), "utf-8")
    assert gisrelay.verify_bundle(path).flaws == []
    return html.fromstring(path.read_text("utf-8"))


def bill_by_name(name):
    line = {"ServiceType": {"service": name}, "Rate": "2", "TotalPayable": "100"}
    entry = M.bill("1", ChargeInfo=[{"HousingService": line}])
    return entry._replace(record=by_number(entry.record))


def test_every_field_of_an_everyday_record_has_a_label(month, tmp_path):
    outcomes, client = list(month.results()), client_of(month)
    assert {each.operation for each in outcomes} == {each.operation for each in load_registry()}

    for language, unlabelled in (("ru", LATIN_OR_GUID), ("en", SCHEMA_NAME)):
        report = bundle(month, tmp_path, org=ORG, language=language)
        told = report.xpath("//table[@class='version']//th/text()")
        for each in outcomes:
            shown = page(client.get(f"/record/{each.id.partition(':')[0]}?lang={language}"))
            told += shown.xpath("//*[contains(@class, 'content')]//*[self::dt or self::h3]/text()")
        assert len(told) > 300
        assert sorted(filter(unlabelled.search, set(told))) == []


def test_so_has_every_field_that_gis_s_schemas_allow(newest):
    catalog, recipes = Catalog(newest), load_registry()
    operations = [catalog.operation(each.operation) for each in recipes]
    names = {
        field.path.rpartition(".")[2]
        for operation in operations
        for element in Description(operation, recipes, None).elements
        for field in Description(operation, recipes, element).fields()
    }

    ru, en = Report.words("ru"), Report.words("en")

    assert names - ru["field"].keys() == set()
    for table in ("field", "choice", "reference", "operations"):
        assert ru[table].keys() == en[table].keys()


def test_no_everyday_record_shows_a_bare_guid_for_a_parent_or_an_element(month):
    keys = [each.key for each in month.results() if each.operation != "importResponses"]

    bare = {text for key in keys for _, text, _ in fields(month, key) if GUID.search(text)}

    assert bare <= {HOUSE}  # its address is not known


def test_a_bill_names_its_services_and_leads_to_its_account(month, tmp_path):
    shown = fields(month, "bill 1 2026-12")
    report = bundle(month, tmp_path, org=ORG)

    assert ("Лицевой счёт", "ЛС 1", f"/record/{stream(month, 'account 1')}") in shown
    assert ("Жилищная услуга", "Содержание помещения", "") in shown
    own = [(text, link) for label, text, link in shown if label == "Коммунальная услуга"]
    assert own
    assert all(link and not LATIN_OR_GUID.search(text) for text, link in own)
    assert "Содержание помещения*, справочник 50, код 1" in report.xpath("//td/text()")
    assert own[0][0] in report.xpath("//body")[0].text_content().partition("bill 1 2026-12")[2]
    (target,) = set(report.xpath("//a[text()='запись «account 1»']/@href"))
    assert "account 1" in report.get_element_by_id(target[1:]).find("h2").text


def test_references_by_name_and_number_read_so_before_and_after_they_are_followed(box, tmp_path):
    given(box, *parents("1", up_to="meter"), Services(ORG).municipal("water", "Вода из скважины"))
    (item,) = put(box, bill_by_name("Вода из скважины"))
    before = fields(box.relay, item.key)

    box.relay.run_until_idle()

    after, address = fields(box.relay, item.key), f"/record/{stream(box.relay, 'account 1')}"
    assert {("Услуга", "Вода из скважины", ""), ("Лицевой счёт", "лицевой счёт № 1", "")} < {
        *before
    }
    assert {("Коммунальная услуга", "Вода из скважины", ""), ("Лицевой счёт", "ЛС 1", address)} < {
        *after
    }
    assert "Вода из скважины" in bundle(box.relay, tmp_path, item.key).xpath("//td/text()")


def test_ids_that_the_host_gave_itself_are_named_too(box):
    *_, paying, _ = given(box, *parents("1", up_to="meter"), M.bill("1"))
    (lifts,) = (each for each in box.relay.book(50, org=ORG) if each.name == "Лифты")
    line = {"ServiceType": {"Code": lifts.code, "GUID": lifts.guid}, "Rate": 1, "TotalPayable": 1}

    (item,) = put(
        box, M.bill("2", AccountGuid=paying.outcome().gis_id, ChargeInfo=[{"HousingService": line}])
    )

    shown = fields(box.relay, item.key, "en")
    assert ("Account", "Account 1", f"/record/{stream(box.relay, 'account 1')}") in shown
    assert ("Housing service", "Лифты", "") in shown


def test_an_erased_parent_is_no_link_and_lends_no_number(box):
    given(box, *parents("1", up_to="account"), M.account("1", AccountNumber="7001"), M.bill("1"))

    box.relay.operator("anna").erase("account 1")

    assert ("Лицевой счёт", "запись «account 1»", "") in fields(box.relay, "bill 1 2026-12")
