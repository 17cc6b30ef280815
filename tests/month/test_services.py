"""An organisation's own services, and the bills that refer to them."""

from dataclasses import replace

import pytest

from gisrelay import InvalidRecordError, verify_bundle
from gisrelay.api.description import Description
from gisrelay.simulations.everyday_bill import everyday_bill
from gisrelay.simulations.fake_gis.books import ServiceFields
from gisrelay.simulations.fake_gis.elements import guids, text
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import BILLS, Entry
from gisrelay.simulations.services import (
    ADDITIONAL_SERVICES,
    BY_KEY,
    COMMON_RESOURCES,
    MUNICIPAL_SERVICES,
    Services,
)
from tests.comparing.pulling import another_program, edited, imports, pulled, take
from tests.comparing.support import diff, drifted, settle, states
from tests.month.support import M, altered, codes, given, parents, put, send, texts
from tests.support import DAY, HOUR, HOUSE, ORG, OTHER_ORG, sql, standing

S = Services(ORG)
KINDS = pytest.mark.parametrize(
    ("make", "book"),
    [(S.additional, 1), (S.municipal, 51), (S.common, 337)],
    ids=["1", "51", "337"],
)
WATER = S.municipal("water", "Вода")


def ours(box, book, org=ORG):
    """The names in force, by code, less those that every fake starts with."""
    written = {
        text(n.element, "Code") for n in box.gis.held("service", org) if n.data["Book"] == str(book)
    }
    return {
        code: n.name for code, n in box.gis.books.in_force(book, org).items() if code in written
    }


def names(box, book):
    return sorted(ours(box, book).values())


def water_bill(service, number="1"):
    line = {"ServiceType": service, "Rate": "42.3", "TotalPayable": "100"}
    return M.bill(number, ChargeInfo=[{"MunicipalService": line}])


def billed_guid(box):
    return guids(box.gis.held("bill")[-1].element, ".//MunicipalService/ServiceType/GUID")[0]


@pytest.fixture
def billing(box):
    """Two accounts and a service, in a GIS that takes only a service's present version."""
    box.gis.variants.add(Variant.REFUSES_OLD_SERVICES)
    given(box, *parents("1", "2", up_to="meter"), WATER)
    return box


def through_its_life(box, make, book):
    (created,) = given(box, make("a", "Первое"))
    (code,) = ours(box, book)
    assert created.outcome().gis_id == box.gis.books.guid(book, code, ORG)
    (renamed,) = given(box, make("a", "Второе"))
    assert renamed.outcome().gis_id == box.gis.books.guid(book, code, ORG)
    assert renamed.outcome().gis_id != created.outcome().gis_id
    for back in (make("a", "Второе"), S.recovery(make("a", ""))):
        assert ours(box, book) == {code: "Второе"}
        given(box, S.deletion(make("a", "")))
        assert not ours(box, book)
        given(box, back)
    assert ours(box, book) == {code: "Второе"}


@KINDS
def test_a_service_is_created_renamed_deleted_and_recovered_under_one_code(box, make, book):
    through_its_life(box, make, book)
    assert box.relay.audit.verify().ok


def test_so_it_is_on_the_official_packages(make_box, official):
    box = make_box(schemas=official)
    for make, book in ((S.additional, 1), (S.municipal, 51), (S.common, 337)):
        through_its_life(box, make, book)


@KINDS
@pytest.mark.parametrize("stored", [0, 9])
def test_each_step_happens_once_although_gis_fails_on_it(box, make, book, stored):
    first, second = make("a", "Первое"), make("a", "Второе")
    steps = [first, second, S.deletion(first), second, S.deletion(first), S.recovery(first)]
    for step in [*steps, S.deletion(first), make("a", "Третье")]:
        box.fault("crash", on=step.operation, stored=stored)
        (item,) = send(box, step)
        assert standing(item) == ("accepted", "read-back" if stored else "result")

    assert names(box, book) == ["Третье"]
    assert [len(each.writes) for each in box.gis.held("service")] == [7, 1]


def test_resources_share_their_headings_whose_lines_are_no_record_s(box):
    kinds = [("a", "Свет", "3"), ("b", "Лифты", "3"), ("c", "Полив", "1")]

    items = given(box, *(S.common(*each) for each in kinds))

    assert texts(box.gis.sends(COMMON_RESOURCES)[0], "ParentCode") == ["3", "1"]
    assert ours(box, 337) == {"3.2": "Свет", "3.3": "Лифты", "1.2": "Полив"}
    held = [box.gis.books.guid(337, code, ORG) for code in ("3.2", "3.3", "1.2")]
    assert [item.outcome().gis_id for item in items] == held
    (moved,) = send(box, altered(S.common(*kinds[0]), data={"ParentCode": 1}))
    assert "GIS holds it under ParentCode 3" in moved.outcome().errors[0].text


def test_what_gis_holds_is_taken_over_and_another_unit_is_another_service(box):
    items = given(
        box,
        S.additional("a", "Домофон"),
        S.municipal("b", "Холодное водоснабжение"),
        S.common("c", "Электроэнергия на общие нужды"),
    )
    assert ({standing(item)[1] for item in items}, imports(box)) == ({"snapshot"}, 0)

    given(box, S.additional("d", "Домофон", OKEI="055"))
    assert ours(box, 1) == {"3": "Домофон"}
    with pytest.raises(InvalidRecordError, match="already belongs"):
        put(box, S.additional("e", "Домофон"))


def test_a_lookalike_is_a_question(box):
    (item,) = send(box, S.additional("a", "домофон "))
    assert (item.outcome().status, imports(box)) == ("pending", 0)
    assert "Домофон" in item.outcome().reason


@pytest.mark.parametrize("fate", ["superseded", "rejected"])
@pytest.mark.parametrize(("answer", "added"), [("resolve_same", 0), ("resolve_new", 1)])
def test_a_row_once_called_the_same_is_a_question_after_a_renaming(box, fate, answer, added):
    before, operator = len(box.gis.books.in_force(1, ORG)), box.relay.operator("clerk")
    (first,) = send(box, S.additional("a", "домофон "))
    operator.resolve_same("a")
    if fate == "rejected":
        box.fault("reject-item", on=ADDITIONAL_SERVICES)
        box.relay.run_until_idle()

    (renamed,) = send(box, S.additional("a", "Переговорное устройство"))

    assert (first.outcome().status, renamed.outcome().status) == (fate, "pending")
    assert "which may be the same thing" in renamed.outcome().reason
    getattr(operator, answer)("a")
    box.relay.run_until_idle()
    assert renamed.outcome().status == "accepted"
    assert len(box.gis.books.in_force(1, ORG)) == before + added


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize(("answer", "added"), [("resolve_same", 0), ("resolve_new", 1)])
def test_a_lookalike_is_a_question_after_a_deletion_too(box, by_id, answer, added):
    before, first = len(box.gis.books.in_force(1, ORG)), S.additional("a", "Первое")
    _, deleted = given(box, first, S.deletion(first))
    named = {"ElementGuid": deleted.outcome().gis_id} if by_id else {}

    (item,) = send(box, S.additional("a", "домофон ", **named))

    assert item.outcome().status == "pending"
    assert "Домофон" in item.outcome().reason
    getattr(box.relay.operator("clerk"), answer)("a")
    box.relay.run_until_idle()
    assert item.outcome().status == "accepted"
    assert len(box.gis.books.in_force(1, ORG)) == before + added
    given(box, S.deletion(first))
    given(box, S.additional("a", "домофон "))  # a recovery asks nothing


def test_a_sort_order_is_kept_unless_we_once_sent_it(box):
    with another_program(box):
        given(box, S.municipal("x", "Вода", SortOrder="7"))

    def order_after(name, **fields):
        given(box, S.municipal("a", name, **fields))
        return box.gis.books.in_force(51, ORG)["4"].fields.sort_order

    assert [order_after("Вода"), order_after("Вода 2")] == ["7", "7"]
    assert [order_after("Вода 2", SortOrder="8"), order_after("Вода 2")] == ["8", ""]


def test_staff_s_version_is_drift_and_stays_the_record_s_row(billing):
    settle(billing)
    billing.gis.books.put(51, "4", "Вода из крана", ORG)
    billing.advance(HOUR)

    given(billing, S.municipal("other", "Другое"), water_bill({"ref": "water"}))
    assert billed_guid(billing) == billing.gis.books.guid(51, "4", ORG)
    assert drifted(billing) == {"water": {"MainMunicipalServiceName": ("Вода", "Вода из крана")}}
    assert send(billing, S.municipal("b", "Вода из крана"))[0].outcome().status == "rejected"

    given(billing, S.municipal("water", "Вода питьевая"))
    assert ours(billing, 51) == {"4": "Вода питьевая", "5": "Другое"}


def test_deleting_what_staff_have_deleted_sends_nothing(billing):
    billing.gis.books.delete(51, "4", ORG)
    given(billing, S.deletion(WATER))
    assert len(billing.gis.sends(MUNICIPAL_SERVICES)) == 1


def test_a_month_may_come_before_its_services(box):
    given(box, everyday_bill(M, "1", BY_KEY), *parents("1", up_to="meter"), *S.everyday())

    sent = set(guids(box.gis.held("bill")[0].element, ".//ServiceType/GUID"))
    assert {each.guid for each in box.gis.held("service")} < sent
    settle(box)
    assert diff(box, operation=BILLS, period="2026-12").is_clean


@pytest.mark.parametrize("service", [{"ref": "water"}, {"book": 51, "code": "4"}])
@pytest.mark.parametrize("together", [True, False])
def test_a_bill_never_gets_a_version_that_we_have_replaced(billing, service, together):
    given(billing, water_bill(service))
    change, bill = S.municipal("water", "Вода питьевая"), water_bill(service, "2")

    for entries in [(change, bill)] if together else [(change,), (bill,)]:
        given(billing, *entries)

    assert billed_guid(billing) == billing.gis.books.guid(51, "4", ORG)


def test_an_earlier_bill_goes_before_its_service_is_deleted_and_a_later_one_is_rejected(billing):
    by_key = {"ref": "water"}
    early, _, late, by_code = send(
        billing,
        water_bill(by_key),
        S.deletion(WATER),
        water_bill(by_key, "2"),
        altered(
            water_bill({"book": 51, "code": "4"}), key="b", data={"PaymentDocumentNumber": "b"}
        ),
    )

    assert standing(early) == ("accepted", "result")
    assert standing(late) == standing(by_code) == ("rejected", "reference")
    assert "the service 'water' is deleted in GIS" in late.outcome().errors[0].text


def test_the_fake_refuses_a_service_that_is_unknown_deleted_or_perhaps_old(billing):
    books = billing.gis.books
    old, deleted, foreign = books.ref(51, 1, ORG), books.ref(51, 2, ORG), books.ref(1, 1, ORG)
    books.put(51, 1, "Новая", ORG)
    books.delete(51, 2, ORG)

    refusals = [codes(send(billing, water_bill(each))[0]) for each in (foreign, deleted, old)]

    assert refusals == [["SRV007079"], ["SRV999512"], ["SRV999001"]]
    billing.gis.variants.clear()
    given(billing, water_bill(old, "2"))


def test_a_book_that_lags_behind_our_changes_misleads_no_bill(billing):
    billing.gis.assumptions = replace(billing.gis.assumptions, export_lag_seconds=200)
    given(billing, S.municipal("water", "Вода питьевая"), S.municipal("new", "Новая"))

    given(billing, water_bill({"book": 51, "code": "4"}), water_bill({"ref": "new"}, "2"))


@KINDS
def test_a_restore_that_loses_a_service_and_its_change_doubles_nothing(box, make, book):
    for name in ("Первое", "Второе"):
        backup = box.back_up()
        given(box, make("a", name))
        box.restore(backup, marks=False)
        box.advance(HOUR)
        given(box, make("a", name))

    assert (names(box, book), imports(box)) == (["Второе"], 2)


def test_organisations_keep_their_own_books(billing):
    given(billing, Services(OTHER_ORG).municipal("water", "Их вода"))
    given(billing, water_bill({"ref": "water"}))
    assert (ours(billing, 51), ours(billing, 51, OTHER_ORG)) == ({"4": "Вода"}, {"4": "Их вода"})


def test_diff_lists_all_of_a_book_and_takes_no_house(box):
    given(box, S.additional("a", "Сад"), S.additional("b", "Антенна"))
    settle(box)
    box.gis.books.put(1, "3", "Сквер", ORG)

    found = diff(box, operation=ADDITIONAL_SERVICES, house=None)

    assert states(found) == {"a": "differs", "b": "same", "Домофон": "only-gis"}
    assert set(states(diff(box, operation=COMMON_RESOURCES, house=None)).values()) == {"only-gis"}
    with pytest.raises(InvalidRecordError, match="takes no house"):
        diff(box, operation=ADDITIONAL_SERVICES, house=HOUSE)


def test_a_pulled_service_can_be_edited(box, tmp_path):
    _, record = pulled(box, tmp_path, COMMON_RESOURCES, house=None)
    path = "ImportGeneralMunicipalResource.0.GeneralMunicipalResourceName"

    take(box, [edited(record, path, "Свет")], COMMON_RESOURCES)

    assert ours(box, 337) == {"3.1": "Свет"}


def test_a_book_of_several_pages_is_read_whole(box, tmp_path):
    box.gis.page_size = 2
    box.gis.books.paged.add(1)
    for code in range(3, 8):
        box.gis.books.add_version(1, str(code), f"У{code}", ServiceFields("796"), org=ORG, at=0)
    box.fault("crash", on=ADDITIONAL_SERVICES, stored=1)

    last, new = given(box, S.additional("last", "У7"), S.additional("new", "Сад"))
    given(box, S.additional("first", "Домофон"))
    given(box, S.additional("first", "Видеодомофон"))  # its versions lie on different pages
    settle(box)

    assert [standing(last)[1], standing(new)[1]] == ["snapshot", "read-back"]
    assert ours(box, 1) == {"1": "Видеодомофон", "8": "Сад"}
    assert len(pulled(box, tmp_path, ADDITIONAL_SERVICES, house=None)) == 8
    assert not drifted(box)
    assert not box.relay.summary().paused
    assert box.relay.audit.verify().ok
    line = {"ServiceType": {"ref": "first"}, "Rate": 1, "TotalPayable": 1}
    given(box, *parents("1", up_to="meter"), M.bill("1", ChargeInfo=[{"AdditionalService": line}]))


def test_a_page_that_fails_starts_the_read_anew(box, tmp_path):
    box.gis.page_size, export = 1, "exportDataProviderPagingNsiItem"
    box.fault("crash", on=export, skip=1)
    (item,) = send(box, S.additional("a", "Антенна"))

    assert [each.field("Page") for each in box.gis.sends(export)] == ["1", "2", "1", "2"]
    assert standing(item) == ("accepted", "snapshot")
    (tmp_path / "a.html").write_text(box.relay.audit.export("a"), encoding="utf-8")
    assert verify_bundle(tmp_path / "a.html").ok
    box.run_for(400 * DAY)  # the pages expire with the raw XML
    assert box.relay.audit.verify().ok


def test_a_change_may_still_name_its_row(box):
    (first,) = given(box, S.additional("a", "Сад"))
    given(box, S.additional("a", "Сквер", ElementGuid=first.outcome().gis_id))
    given(box, S.additional("a", "Парк", ElementGuid={"ref": "a"}))
    assert ours(box, 1) == {"3": "Парк"}


@KINDS
def test_what_was_stored_without_a_recipe_is_never_doubled(make_box, monkeypatch, make, book):
    box = make_box()
    recipe = box.relay.ports.recipes.get(make("a", "").operation)
    order = {} if book == 1 else {"SortOrder": "1"}
    with monkeypatch.context() as released:
        released.setattr(type(recipe), "fits", lambda *_: False)
        given(box, make("a", "Сад", **order))
    settle(box)

    assert not send(box, make("a", "Сад", **order))[0].new
    (changed,) = send(box, make("a", "Сквер", **order))
    given(box, make("b", "Другое"))

    # The record of a resource knew only its heading's GUID.
    assert changed.outcome().status == ("rejected" if book == 337 else "accepted")
    assert names(box, book) == ["Другое", "Сад" if book == 337 else "Сквер"]


def test_a_service_can_be_erased_and_taken_over_again(billing):
    billing.relay.operator("anna").erase("water")
    billing.advance(HOUR)
    given(billing, WATER, water_bill({"ref": "water"}))
    assert ours(billing, 51) == {"4": "Вода"}
    assert billing.relay.audit.verify().ok


@KINDS
def test_the_example_of_each_element_reaches_an_outcome(box, make, book):
    name, ports = make("a", "").operation, box.relay.ports
    operation = ports.codec.catalog.operation(name)
    for element in operation.layout.items:
        example = Description(operation, ports.recipes, element).example()
        (item,) = send(box, Entry(name, example | {"org": ORG, "key": element}))
        # Its made-up GUIDs name nothing, and only an additional service needs none.
        is_whole = book == 1 and element.startswith("Import")
        assert item.outcome().status == ("accepted" if is_whole else "rejected")


def test_an_erased_service_is_in_no_page_that_a_read_of_its_book_has_carried(box):
    box.gis.page_size = 1
    (erased,) = given(box, S.additional("a", "Антенна"))
    given(box, S.additional("b", "Сад"), S.additional("c", "Охрана"))
    given(box, S.additional("b", "Огород"))
    stored = "SELECT content FROM vault"
    assert any("Антенна".encode() in bytes(row[0]) for row in sql(box.relay, stored))

    box.relay.operator("anna").erase(erased.key)
    given(box, S.additional("c", "Консьерж"))

    assert not any("Антенна".encode() in bytes(row[0]) for row in sql(box.relay, stored))
    assert box.relay.audit.verify().ok
