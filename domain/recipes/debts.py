"""Answers to the authorities' requests about debts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gisrelay.domain.content import Content
from gisrelay.domain.recipes.comparing import Shape, caseless, flag, reduced, text
from gisrelay.domain.recipes.form import Part
from gisrelay.domain.recipes.recipe import Asked, Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, repeated

_ID = "subrequestGUID"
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

    def gis_id(self, line: Line) -> None:
        """The request's own GUID is the id, whatever the line says."""

    def query(self, parts: Sequence[Part]) -> Data:
        return {_ID: sorted({part.content.data[_ID] for part in parts}), "includeResponses": "true"}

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
            # Some versions of the export may ignore includeResponses.
            withheld = status == "Sent" and not answer
            yield replace(_row(data, status, answer), withheld=withheld, vacant=status == "NotSent")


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
