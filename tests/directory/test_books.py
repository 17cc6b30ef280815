"""`book`: a reference book's codes and names."""

import pytest

from gisrelay import IncompleteExportError, InvalidRecordError
from gisrelay.adapters.soap import replies
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.directory.books import elements_in_force
from gisrelay.domain.export.pages import split
from gisrelay.simulations.fake_gis import Fault
from tests.directory.support import is_at_rest
from tests.support import ORG, OTHER_ORG


def every_kind_of_book_is_listed(box):
    def listed(number, **options):
        return [(each.code, each.name, each.parent) for each in box.relay.book(number, **options)]

    box.gis.books.put(22, 1, "Новый собственник")
    box.gis.books.put(1, 3, "Консьерж", ORG)

    assert sorted(listed(22))[:2] == [
        ("1", "Новый собственник", None),
        ("10", "Ошибка ввода", None),
    ]
    assert "9" not in [code for code, _, _ in listed(22)]
    assert listed(50)[:3] == [
        ("1", "Содержание помещения", None),
        ("1.1", "Уборка", "1"),
        ("1.2", "Лифты", "1"),
    ]
    assert [code for code, _, _ in listed(70)] == [str(code) for code in range(1, 251)]
    assert listed(1, org=ORG) == [*listed(1, org=OTHER_ORG), ("3", "Консьерж", None)]
    assert listed(2, group="NSIRAO") == []
    assert box.relay.book(22)[0].guid == box.gis.books.guid(22, 1)


def test_shared_nested_paged_and_own_books_are_listed(box):
    every_kind_of_book_is_listed(box)


def test_books_are_listed_on_the_official_schemas(make_box, official):
    every_kind_of_book_is_listed(box := make_box(schemas=official))

    box.gis.page_size = 1
    box.fault(Fault.CRASH, on="exportDataProviderNsiItem", codes=["INT016041"])

    assert [each.code for each in box.relay.book(51, org=ORG)] == ["1", "2", "3"]
    assert len(box.gis.sends("exportDataProviderPagingNsiItem")) == 3


@pytest.mark.parametrize(
    ("number", "group", "field"),
    [(51, "NSI", "org"), (0, "NSI", "book"), ("²", "NSI", "book"), (2, "x", "group")],
)
def test_a_bad_request_is_refused_before_any_call(box, number, group, field):
    with pytest.raises(InvalidRecordError, match=f"^{field}: "):
        box.relay.book(number, group=group)

    assert box.gis.calls == 0


def test_a_book_that_gis_does_not_give_is_an_error_and_pauses_nothing(box):
    box.fault(Fault.REFUSAL, on="exportDataProviderNsiItem", codes=["AUT011009"])
    with pytest.raises(IncompleteExportError, match="book 51 could not be read: AUT011009"):
        box.relay.book(51, org=ORG)

    assert is_at_rest(box.relay)


@pytest.mark.parametrize(
    ("book", "name"), [(2, "Холодная вода"), (3, "Отопление"), (16, "1 год"), (22, "Ошибка ввода")]
)
def test_the_name_is_found_among_the_fields_of_a_real_book(shared, book, name):
    result = replies.read(
        Answer(200, (shared / f"captures/reply_nsi_item_{book}.xml").read_bytes())
    )

    rows = [data for _, data in split("exportNsiItem", {}, result).rows]

    assert name in [each["name"] for each in elements_in_force(rows)]
