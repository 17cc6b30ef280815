"""Makes the record that answers a debt request from what an operator says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gisrelay.domain.catalogue import AnswerPhrase, Text
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.feed_rows import DebtRequest
from gisrelay.domain.values import GUID, Data, repeated

_ANSWER = "responseData"


class Debtor(NamedTuple):
    """A person whose debt a court has confirmed. `snils` may have dashes and spaces in it."""

    last_name: str
    first_name: str
    middle_name: str = ""
    snils: str = ""


@dataclass(frozen=True, slots=True)
class DebtAnswer:
    """The answer to a debt request. `executor` is GIS's GUID for the employee who gives it.

    GIS takes `debtors` and `files` only if there is a debt, and then needs a debtor. Each file is
    written as [an attachment](attachments.md) of a record is.
    """

    has_debt: bool
    executor: str
    debtors: Sequence[Debtor] = ()
    description: str = ""
    files: Sequence[Mapping[str, object]] = ()


def key_for(request_id: str, request: DebtRequest) -> str:
    """Return the key of a request's answer. One number may have come in several requests."""
    return f"{request.number}/{request_id[:8]}"


def record_for(request_id: str, request: DebtRequest, answer: DebtAnswer) -> Data:
    """Return the record to submit. Raises `InvalidRecordError`."""
    if problems := [Problem("", each) for each in _faults(answer)]:
        raise InvalidRecordError(*problems)
    said = {
        "executorGUID": answer.executor,
        "description": answer.description,
        "debtInfo": [{"person": _person(each)} for each in answer.debtors],
        "additionalFile": list(answer.files),
    }
    given = {"hasDebt": answer.has_debt} | _filled(said)
    return {
        "key": key_for(request_id, request),
        "context": _filled({"FIASHouseGuid": request.house}),
        "data": {"subrequestGUID": request_id, "actionType": "Send", _ANSWER: given},
    }


def answer_in(data: Data) -> DebtAnswer | None:
    """Return what a record says, less its files, or None if it revokes an answer."""
    if data.get("actionType") != "Send" or not (said := data.get(_ANSWER)):
        return None
    people = (each["person"] for each in repeated(said.get("debtInfo")))
    debtors = [Debtor(n["lastName"], n["firstName"], n.get("middleName", "")) for n in people]
    has_debt = said.get("hasDebt") in ("true", "1")
    return DebtAnswer(has_debt, said.get("executorGUID", ""), debtors, said.get("description", ""))


def _faults(answer: DebtAnswer) -> Iterator[Text]:
    """Yield what is wrong with an answer. Only the schema's annotations say the first two."""
    if answer.has_debt and not answer.debtors:
        yield AnswerPhrase.NO_DEBTOR()
    if not answer.has_debt and (answer.debtors or answer.files):
        yield AnswerPhrase.ONLY_WITH_A_DEBT()
    for number, person in enumerate(map(_person, answer.debtors), start=1):
        if not {"lastName", "firstName"} <= person.keys():
            yield AnswerPhrase.NO_NAME(number=number)
        if "snils" in person and not re.fullmatch("[0-9]{11}", person["snils"]):
            yield AnswerPhrase.BAD_SNILS(number=number)
    if not GUID.fullmatch(answer.executor):
        yield AnswerPhrase.BAD_EXECUTOR()


def _person(debtor: Debtor) -> Data:
    names = {"lastName": debtor.last_name, "firstName": debtor.first_name}
    snils = debtor.snils.replace("-", "").replace(" ", "")
    return _filled(names | {"middleName": debtor.middle_name, "snils": snils})


def _filled(fields: Data) -> Data:
    return {name: value for name, value in fields.items() if value}
