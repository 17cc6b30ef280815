"""The recipe for answers to the authorities' requests about debts."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from gisrelay.domain import days
from gisrelay.domain.content import Content
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings, as_written
from gisrelay.domain.recipes.recipe import Asked, Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import Shape, caseless, flag, reduced, text
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, repeated

_ID, _ANSWER, _DEBTS = "subrequestGUID", "responseData", "debtInfo"
_PERSON = dict.fromkeys(("firstName", "lastName", "middleName", "snils"), text)

COMPARED: dict[str, Shape] = {
    "hasDebt": flag,
    "description": text,
    "executorGUID": caseless,
    "debtInfo": {"person": _PERSON},
}


class DebtAnswers(Recipe):
    """An answer is known by its request, which GIS always has a row for."""

    operation = "importResponses"
    export = "exportDebtSubrequests"
    row_elements = ("subrequestData", "notFound")
    in_example = ("responseData",)
    id_field = _ID
    reads_at_most = 100
    known_by = _ID
    reopens = True
    can_clear = True
    by_month = True

    def gis_id(self, line: Line) -> None:
        """Take no id from the result line: the request's own GUID is the id."""

    def completed(self, content: Content, theirs: Row) -> Content:
        """Keep the earlier answer's other fields, unless this one reverses `hasDebt`."""
        given = content.data.get(_ANSWER)
        held = merging.without(theirs.data, content.cleared).get(_ANSWER, {})
        if not given or not held or flag(given["hasDebt"]) != flag(theirs.data[_ANSWER]["hasDebt"]):
            return content
        answer = held | given
        if "debtGUID" in given:  # it names the debts in place of describing them
            answer.pop(_DEBTS, None)
        elif _DEBTS in given:
            answer[_DEBTS] = [_with_the_rest(debt, held.get(_DEBTS)) for debt in given[_DEBTS]]
        return replace(content, data=content.data | {_ANSWER: answer})

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        return [_ANSWER] if theirs.withheld and _ANSWER in content.data else []

    def query(self, parts: Sequence[Part]) -> Data:
        return {_ID: sorted({part.content.data[_ID] for part in parts}), "includeResponses": "true"}

    def survey(self, house: str, period: str, parents: Sequence[Row]) -> Sequence[Data]:  # noqa: ARG002
        """Ask for every house, since this export knows a house only by an id of GIS's own."""
        sent = {"startDate": days.first_of_month(period), "endDate": days.last_of_month(period)}
        answered = {"responseStatus": ["Sent"], "includeResponses": "true"}
        return [{"periodOfSendingRequest": sent} | answered]

    def ours(self, content: Content) -> Row:
        is_sent = content.data.get("actionType") == "Send"
        answer = content.data.get("responseData", {}) if is_sent else {}
        return _row(content.data, "Sent" if is_sent else "NotSent", answer)

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:  # noqa: ARG002
        if "notFound" not in data:
            status = text(data["responseStatus"])
            answer = dict(data.get("responseData") or {}) if status == "Sent" else {}
            if executor := answer.pop("executorInfo", None):
                answer["executorGUID"] = executor["GUID"]
            # The versions that do not take includeResponses may never show an answer.
            withheld = status == "Sent" and not answer
            row = replace(_row(data, status, answer), data={_ANSWER: answer} if answer else {})
            request = data.get("requestInfo") or {}
            yield replace(
                row,
                withheld=withheld,
                vacant=status != "Sent",
                label=text(request.get("requestNumber", "")),
                house=caseless((request.get("housingFundObject") or {}).get("fiasHouseGUID", "")),
            )

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:  # noqa: ARG002
        data = {_ID: theirs.gis_id, "actionType": "Send"} | as_written(theirs.data)
        return PulledRecord([theirs.label], data)


def _with_the_rest(debt: Data, held: object) -> Data:
    """Return a given debt, with what else GIS holds about that same person."""
    person = reduced(debt["person"], _PERSON)
    same: list[Data] = [
        each for each in repeated(held) if merging.agree(person, reduced(each["person"], _PERSON))
    ]
    if len(same) != 1:
        return debt
    return same[0] | debt | {"person": same[0]["person"] | debt["person"]}


def _row(data: Data, status: str, answer: Data) -> Row:
    debts = repeated(answer.get("debtInfo"))
    has_documents = any(
        "document" in debt or "document" in debt.get("person", {}) for debt in debts
    )
    return Row(
        fields=reduced(answer, COMPARED) | {"status": status},
        gis_id=caseless(data.get(_ID, "")) or None,
        compared_in_full=answer.keys() <= COMPARED.keys() and not has_documents,
    )
