from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.books import LARGE_BOOK
from gisrelay.simulations.fake_gis.elements import text, texts
from tests.fake_gis.client import error_of
from tests.support import ORG, OTHER_ORG


def book(client, number, name="exportNsiItem", **query):
    return client.call(name, {"RegistryNumber": number, "ListGroup": "NSI", **query})


def test_guids_follow_the_seed():
    first, again, other = (FakeGis(seed=seed).books.guid(2, 1) for seed in (1, 1, 2))

    assert first == again != other


def test_a_book_has_children_and_elements_that_are_not_actual(client):
    assert text(book(client, 50), ".//ChildElement/GUID") == client.gis.books.guid(50, "1.1")
    assert "false" in texts(book(client, 21), ".//IsActual")
    assert error_of(book(client, 9999)) == "INT016001"
    assert {request.org for request in client.gis.requests} == {""}


def test_each_organisation_has_its_own_services(client):
    for org in (ORG, OTHER_ORG):
        shown = client.call("exportDataProviderNsiItem", {"RegistryNumber": 51}, org)
        assert text(shown, ".//NsiElement/GUID") == client.gis.books.guid(51, 1, org)

    line = {"ServiceType": client.ref(51, 1, OTHER_ORG), "Rate": 1, "TotalPayable": 1}
    bill = client.bill(client.account(), ChargeInfo={"MunicipalService": line})
    assert error_of(client.bills(bill)[0]) == "SRV007079"


def test_the_large_book_comes_only_in_pages(client):
    pages = [book(client, LARGE_BOOK, "exportNsiPagingItem", Page=page) for page in (1, 2, 3)]

    assert error_of(book(client, LARGE_BOOK)) == "INT016041"
    assert text(pages[0], ".//TotalPages") == "3"
    assert len({code for page in pages for code in texts(page, ".//Code")}) == 250


def test_a_new_edition_outdates_the_old_and_may_put_it_out_of_use(client):
    bill = client.bill(client.account())
    old, new = client.gis.books.guid(50, 1), client.gis.books.put(50, 1, "Содержание")

    changed = book(client, 50, ModifiedAfter="2026-01-01T00:00:00")
    shown = list(zip(texts(changed, ".//GUID"), texts(changed, ".//IsActual"), strict=True))
    assert shown == [(old, "false"), (new, "true")]
    assert not error_of(client.bills(bill)[0])

    client.gis.books.put(50, 1, "Содержание", forget=True)
    assert error_of(client.bills(bill, Month=11)[0]) == "SRV007079"
