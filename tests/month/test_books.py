from dataclasses import replace

import pytest

from gisrelay.simulations.month import HOUSES, Month
from tests.month.support import M, codes, given, parents, send, texts
from tests.support import DAY, HOUR, ORG, OTHER_HOUSE, OTHER_ORG, standing

WHOLE, PAGED = "exportNsiItem", "exportNsiPagingItem"


def flat(number, book=30, code="1"):
    return M.flat(number, PremisesCharacteristic={"book": book, "code": code})


def fetched(gis, book=30):
    return sum(texts(each, "RegistryNumber") == [str(book)] for each in gis.sends(WHOLE))


def last_guid(gis):
    return texts(gis.sends(HOUSES)[-1], "GUID")[-1]


def test_a_book_is_fetched_once_for_all_records_and_organisations(box):
    given(box, M.building(), flat("1"), flat("2", code=2))
    given(box, Month(OTHER_ORG, OTHER_HOUSE).building(), flat("3"))

    assert [fetched(box.gis, book) for book in (24, 30)] == [1, 1]


def test_a_day_later_it_is_fetched_again_and_the_new_edition_is_used(box):
    given(box, M.building(), flat("1"))
    edition = box.gis.books.put(30, "1", "Квартира", forget=True)
    box.advance(DAY)

    given(box, flat("2"))

    assert last_guid(box.gis) == edition


def test_an_unknown_code_is_looked_up_afresh_before_it_is_rejected(box):
    given(box, M.building(), flat("1"))
    box.advance(HOUR)
    box.gis.books.put(30, "8", "Новая")

    added, missing = send(box, flat("2", code="8"), flat("3", code="9"))

    assert [standing(added), standing(missing)] == [
        ("accepted", "result"),
        ("rejected", "reference"),
    ]
    assert missing.outcome().errors[0].text == "book 30 has no element in force with the code 9"
    assert fetched(box.gis) == 2


def test_children_count_and_elements_out_of_force_do_not(box):
    _, child, withdrawn = send(box, M.building(), flat("1", 50, "1.2"), flat("2", 22, "9"))

    assert [each.outcome().status for each in (child, withdrawn)] == ["accepted", "rejected"]


def test_a_large_book_is_fetched_in_pages(box):
    given(box, M.building(), flat("1", 70, "250"))

    assert (last_guid(box.gis), len(box.gis.sends(PAGED))) == (box.gis.books.guid(70, 250), 3)


def test_an_organisation_s_own_book_is_its_own(box):
    given(box, *parents("1", up_to="meter"))
    other = Month(OTHER_ORG, OTHER_HOUSE)

    for month, org in ((M, ORG), (other, OTHER_ORG)):
        given(
            box, month.building(), month.flat("9", PremisesCharacteristic={"book": 51, "code": 1})
        )
        assert last_guid(box.gis) == box.gis.books.guid(51, 1, org)


def test_an_old_copy_serves_while_gis_cannot_give_a_new_one(box):
    given(box, M.building(), flat("1"))
    box.advance(2 * DAY)
    box.fault("crash", on=WHOLE, times=None)

    given(box, flat("2"))


def test_with_no_copy_records_wait_for_as_long_as_it_takes(box):
    given(box, M.building())
    box.fault("crash", on=WHOLE, times=None)
    (item,) = send(box, flat("1"))
    assert item.outcome().reason == "waits for the reference book NSI 30"

    box.heal()
    box.run_for(DAY)

    assert item.outcome().status == "accepted"


def test_a_book_that_gis_refuses_rejects_with_its_error(box):
    given(box, M.building())
    box.fault("crash", on=WHOLE, codes=("SRV000001",), times=None)

    (item,) = send(box, flat("1"))

    assert codes(item) == ["gisrelay", "SRV000001"]


def test_another_stand_s_copy_is_not_used(box):
    given(box, M.building(), flat("1"))
    box.machine.ports = replace(box.machine.ports, stand="http://another")

    given(box, flat("2"))

    assert fetched(box.gis) == 2


@pytest.mark.parametrize(("times", "status"), [(2, "accepted"), (3, "rejected")])
def test_a_book_s_refusal_is_believed_only_the_third_time(box, times, status):
    given(box, M.building())
    box.fault("crash", on=WHOLE, codes=["INT002000"], times=times)

    (item,) = send(box, flat("1"))

    assert item.outcome().status == status
