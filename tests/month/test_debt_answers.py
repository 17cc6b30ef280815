"""Answers to debt requests: under each version of the export, and where staff have answered."""

import pytest

from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import DEBT_ANSWERS
from tests.month.earlier_program import EarlierProgram
from tests.month.support import M, given, send, texts
from tests.support import HOUSE, ORG, made_up, standing

EXPORT = "exportDebtSubrequests"
DEBTOR = {"firstName": "Олег", "lastName": "Образцов"}
STAFF_ANSWER = {
    "hasDebt": True,
    "description": "Судебный приказ от 1 июня",
    "executorGUID": made_up(5),
    "debtInfo": [{"person": DEBTOR | {"snils": "11223344595"}}],
}


@pytest.fixture
def box(make_box, newest):
    return make_box(schemas=newest)


@pytest.fixture
def question(box):
    return box.gis.portal.raise_debt_request(ORG, HOUSE)


@pytest.fixture
def answered(box, question, newest):
    action = {"subrequestGUID": question.guid, "actionType": "Send", "responseData": STAFF_ANSWER}
    EarlierProgram(box, newest).line(DEBT_ANSWERS, {"action": action})
    return question


@pytest.mark.parametrize(
    ("package", "versions", "is_sent"),
    [("16.3.0.0", {}, False), ("16.3.0.0", {EXPORT: "13.1.10.1"}, True), ("13.2.7.1", {}, True)],
)
def test_include_responses_goes_only_with_its_version(make_box, shared, package, versions, is_sent):
    box = make_box(schemas=shared / "schemas" / package, gis={"versions": versions})
    box.gis.variants.add(Variant.REFUSES_INCLUDE_RESPONSES)
    box.fault("crash", on=DEBT_ANSWERS, stored=1)

    (item,) = given(box, M.debt_answer(box.gis.portal.raise_debt_request(ORG, HOUSE).guid))

    assert standing(item) == ("accepted", "read-back")
    assert {bool(texts(each, "includeResponses")) for each in box.gis.sends(EXPORT)} == {is_sent}


@pytest.mark.parametrize("stored", [0, 1])
def test_our_own_answer_is_changed_although_the_export_withholds_it(box, question, stored):
    box.gis.variants.add(Variant.WITHHOLDS_ANSWERS)

    for description in ("первый", "второй"):
        box.fault("crash", on=DEBT_ANSWERS, stored=stored)
        given(box, M.debt_answer(question.guid, description=description))
        assert question.data["responseData"]["description"] == description


def test_an_operator_is_asked_before_a_withheld_answer_of_staff_is_replaced(box, answered):
    box.gis.variants.add(Variant.WITHHOLDS_ANSWERS)

    (item,) = send(box, M.debt_answer(answered.guid))
    assert (item.outcome().status, len(answered.writes)) == ("pending", 2)

    box.relay.operator("anna").resolve_overwrite(item.key)
    box.relay.run_until_idle()
    assert (item.outcome().status, len(answered.writes)) == ("accepted", 3)


@pytest.mark.parametrize("debts", [None, [{"person": DEBTOR}]])
def test_an_answer_that_agrees_with_staff_s_keeps_the_rest_of_it(box, answered, debts):
    given(box, M.debt_answer(answered.guid, hasDebt=True, debtInfo=debts))

    held = answered.data["responseData"]
    assert held["executorGUID"] != STAFF_ANSWER["executorGUID"]
    assert held["description"] == STAFF_ANSWER["description"]
    assert held["debtInfo"] == STAFF_ANSWER["debtInfo"][0]


def test_another_debtor_does_not_get_the_snils_of_the_one_before(box, answered):
    other = {"person": DEBTOR | {"firstName": "Пётр"}}

    given(box, M.debt_answer(answered.guid, hasDebt=True, debtInfo=[other]))

    assert answered.data["responseData"]["debtInfo"] == other


def test_the_opposite_answer_replaces_staff_s_whole(box, answered):
    given(box, M.debt_answer(answered.guid))

    assert answered.data["responseData"].keys() == {"hasDebt", "executorGUID"}


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_description_is_cleared_on_request_or_by_the_key_that_sent_it(box, answered, was_ours):
    if was_ours:
        given(box, M.debt_answer(answered.guid, hasDebt=True, description="наше"))
    description = None if was_ours else {"clear": True}

    given(box, M.debt_answer(answered.guid, hasDebt=True, description=description))

    assert answered.data["responseData"].keys() == {"hasDebt", "executorGUID", "debtInfo"}
