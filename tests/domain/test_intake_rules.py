"""The rules against duplicates, as tables.

A record is written as its items in order. `A` is a version, and `end` an ending. Each is accepted
unless a sign follows: `?` unsettled, `!` rejected, `-` cancelled, `~` on hold, `*` refused.
"""

import pytest
from msgspec import structs

from gisrelay.domain.content import Content, Identity, ValidatedContent
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.intake import duplicate_lines, endings, parent_version, rivals
from gisrelay.domain.links import OWN_ROW
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.domain.record.events import Basis, Settled, Status, Submitted
from gisrelay.domain.record.state import Item, Phase, Record

SIGNS = "?!-~*"
STATUSES = {"": Status.ACCEPTED, "!": Status.REJECTED, "*": Status.REJECTED, "-": Status.CANCELLED}


def version(word):
    """`A2` is an edit of `A`, with its natural key. `end@x` has a date, and `end#x` GIS's id."""
    name, _, gis_id = word.partition("#")
    content = Content({"name": name.replace("@", " 2026-12-0"), "id": gis_id}, {})
    identity = Identity(gis_id or None, natural_key=name[0])
    return ValidatedContent(content, identity, "", "", 0, 0)


def new(word, **how):
    return endings.NewVersion(version(word), ends=word.startswith("end"), **how)


def story(text):
    """Return the record and its history. Its rows are `row 1`, `row 2` and so on."""
    record, history, row = Record("id", "org", "import", "key"), {}, 1
    for number, word in enumerate(text.split(), start=1):
        name = word.rstrip(SIGNS)
        sign, ends = word[len(name) :], name.startswith("end")
        how = {"ends": ends, "repeats": sign == "~", "refused": sign == "*"}
        item = Item(Submitted(number, "org", "import", "", "key", number, **how), 0, number, 0)
        if sign in STATUSES:
            settled = Settled(number, STATUSES[sign], Basis.RESULT, f"row {row}")
            item = structs.replace(item, phase=Phase.SETTLED, settled=settled)
        if not sign:
            record, row = structs.replace(record, accepted=item, gis_id=f"row {row}"), row + ends
        record, history[number] = (
            structs.replace(record, items=(*record.items, item)),
            version(name),
        )
    return record, history


def number_of(item):
    return item and item.number


@pytest.mark.parametrize(
    ("stored", "lines", "items", "may_grow"),
    [
        ("A B", "A B", [1, 2], False),
        ("A B", "A", [], True),
        ("A B", "B", [2], False),
        ("A B", "A A B", [1, 1, 2], False),
        ("A B", "A B C", [1, 2], False),
        ("A B", "B A", [2], False),
        ("A B", "C", [], False),
        ("A", "A", [], False),  # storing a single line finds this repeat by itself
        ("A end B", "A end B", [1, 2, 3], False),
        ("A X* B", "A B", [1, 3], False),
        ("A B- C", "A B C", [], False),
        ("A B C D E F G H I", "A B C D E F G H I", [], False),
        ("A end C D E F G H I", "A end C D E F G H I", list(range(1, 10)), False),
    ],
)
def test_the_lines_that_repeat_the_latest_items(stored, lines, items, may_grow):
    record, history = story(stored)
    held = {i.number: history[i.number].content for i in duplicate_lines.items_to_compare(record)}
    given = [version(word).content for word in lines.split()]

    assert duplicate_lines.repeated_lines(DefaultRecipe(), held, given) == (items, may_grow)


@pytest.mark.parametrize(
    ("stored", "submitted", "is_held"),
    [
        ("A", "end", False),
        ("A end", "end", False),
        ("A end B", "end", True),
        ("A end B?", "end", True),
        ("A end B!", "end", False),
        ("A end! A2", "end", False),
        ("A end@1 B", "end@2", True),
        ("A end B", "ended otherwise", False),
        ("A end B", "C", False),
    ],
)
def test_an_ending_is_held_if_it_may_be_a_repeat_that_would_end_the_successor(
    stored, submitted, is_held
):
    record, history = story(stored)
    needed = history if endings.needs_history(record, new(submitted)) else {}

    assert endings.must_be_held(record, needed, new(submitted)) is is_held


@pytest.mark.parametrize(
    ("stored", "submitted", "dropped"),
    [
        ("A end B end~", new("B"), 4),
        ("A end B end~", new("C"), None),
        ("A end B end~", new("A"), None),
        ("A end B end~", new("end"), None),
        ("A end B end~", new("ended otherwise"), 4),
        ("A end B end~", new("C", amends=True), 4),
        ("A end B end~", new("B2"), None),
        ("A end B end~", new("B2", successor_has_a_new_key=True), 4),
        ("A end B end~", new("C", successor_has_a_new_key=True), None),
        ("A end B", new("B"), None),
    ],
)
def test_the_next_version_decides_about_an_ending_on_hold(stored, submitted, dropped):
    assert number_of(endings.ending_to_drop(*story(stored), submitted)) == dropped


def test_an_ending_on_hold_that_may_have_been_sent_is_not_dropped():
    record, history = story("A end B end~")
    record = structs.replace(
        record, items=(*record.items[:3], structs.replace(record.items[3], may_be_stored=True))
    )

    with pytest.raises(InvalidRecordError, match="left in doubt"):
        endings.ending_to_drop(record, history, new("B"))


@pytest.mark.parametrize(
    ("stored", "submitted", "made"),
    [
        ("A end#1 B", "end#1", 2),
        ("A end#1 B", "end#2", None),
        ("A end#1! B", "end#1", None),
        ("A end B", "end", None),
        (f"A end#{OWN_ROW} B", f"end#{OWN_ROW}", None),
    ],
)
def test_an_ending_that_names_its_row_is_a_plain_repeat(stored, submitted, made):
    assert number_of(endings.already_made(*story(stored), new(submitted))) == made


@pytest.mark.parametrize(
    ("stored", "submitted", "has_ended"),
    [("A end B", "A", True), ("A end B", "B", False), ("A B", "A", False)],
)
def test_a_version_describes_an_ended_row(stored, submitted, has_ended):
    assert endings.describes_an_ended_row(*story(stored), new(submitted)) is has_ended


@pytest.mark.parametrize(
    ("stored", "gis_id", "rival", "refusal"),
    [
        ("A", None, None, None),
        ("A", "row 1", None, None),
        ("A", "row 9", None, "data.AccountGUID: is row 9, but GIS holds this record as row 1"),
        ("A", OWN_ROW, None, None),
        ("A B!", "row 9", None, None),  # GIS rejected an update, so the id may be wrong
        ("A end", "row 9", None, None),
        ("A", None, rivals.Rival("r", "K", by_id=False), "data.AccountNumber: .* key 'K'"),
        ("", "row 9", rivals.Rival("r", "K", by_id=True), "data.AccountGUID: .* key 'K'"),
    ],
)
def test_one_key_has_one_row_and_one_row_one_key(stored, gis_id, rival, refusal):
    arguments = Accounts(), story(stored)[0] if stored else None, Identity(gis_id), rival

    if refusal is None:
        rivals.check_row(*arguments)
    else:
        with pytest.raises(InvalidRecordError, match=refusal):
            rivals.check_row(*arguments)


def test_a_rival_s_key_is_not_stored():
    error = rivals.RivalError("data", rivals.Rival("r1", "Ivanov", by_id=True))

    assert "Ivanov" in str(error)
    assert "Ivanov" not in str(rivals.text_to_store(error))
    assert "gisrelay history r1" in str(rivals.text_to_store(error))


@pytest.mark.parametrize(
    ("stored", "dropped", "followed", "present"),
    [
        ("A", [], 1, [1]),
        ("A B?", [], 2, [1, 2]),
        ("A B?", [2], 1, [1]),
        ("A B!", [], 1, [1]),
        ("A end", [], None, []),
        ("A end?", [], None, []),
        ("A end!", [], 1, [1]),
        ("A end B", [], 3, [3]),
    ],
)
def test_what_a_new_version_follows(stored, dropped, followed, present):
    record, _ = story(stored)
    items = [record.item(number) for number in dropped]

    assert number_of(rivals.version_to_follow(record, items)) == followed
    assert [item.number for item in rivals.items_of_present_row(record, items)] == present


@pytest.mark.parametrize(
    ("later", "may_exist", "has_ended", "changes"),
    [
        ("m1", True, False, False),
        ("m2", True, False, True),
        ("m1", True, True, True),
        ("m2", False, False, False),
    ],
)
def test_a_version_is_about_another_subject(later, may_exist, has_ended, changes):
    earlier = Content({"Meter": "m1"}, {})
    facts = {"may_exist": may_exist, "has_ended": has_ended}

    assert (
        rivals.changes_subject(earlier, Content({"Meter": later}, {}), "Meter", **facts) is changes
    )


@pytest.mark.parametrize(
    ("parent", "renews_id", "meant"),
    [
        ("A |", False, "row 1"),
        ("A? |", False, None),
        ("A | end B", False, "row 1"),
        ("A end | B", False, "row 2"),
        ("A end B |", False, "row 2"),
        ("A | end? B?", False, "row 1"),
        ("A end? B? |", False, None),
        ("A end B! |", False, None),
        ("A end? B? | end?", False, None),
        ("A | end! A2", False, "row 1"),
        ("A A2? |", False, "row 1"),
        ("A A2? |", True, None),
        ("A | A2?", True, "row 1"),
    ],
)
def test_the_row_that_a_child_submitted_at_the_bar_means(parent, renews_id, meant):
    record, _ = story(parent.replace("|", ""))
    earlier = len(parent.partition("|")[0].split())
    ordered = parent_version.items_to_order(record, renews_id=renews_id)
    later = {item.number for item in ordered if item.number > earlier}

    found = parent_version.as_meant(record, later, renews_id=renews_id)

    assert (found and found.gis_id) == meant
