from datetime import date

from gisrelay.simulations.fake_gis.elements import has, text, texts
from tests.fake_gis.client import error_of
from tests.support import HOUSE, ORG, OTHER_ORG, made_up

DECEMBER = {"startDate": "2026-12-01", "endDate": "2026-12-31"}


def answer(client, question, action="Send", **fields):
    data = {"hasDebt": False, "executorGUID": made_up(5), **fields} if action == "Send" else None
    request = {"action": {"subrequestGUID": question, "actionType": action, "responseData": data}}
    return client.line("importResponses", request)


def exported(client, **query):
    return client.call("exportDebtSubrequests", {"includeResponses": True, **query})


def test_an_answer_is_sent_and_revoked(client):
    question = client.gis.portal.raise_debt_request(ORG, HOUSE, respond_by=date(2026, 12, 28)).guid

    assert text(answer(client, question), "GUID") == question
    shown = exported(client, subrequestGUID=question)
    fields = [text(shown, f".//{name}") for name in ("responseStatus", "hasDebt", "responseDate")]
    assert fields == ["Sent", "false", "2026-12-28+03:00"]

    assert [error_of(answer(client, question, "Revoke")) for _ in range(2)] == ["", "SRV999005"]
    assert not has(exported(client, subrequestGUID=question), ".//responseData")


def test_a_debtor_or_a_file_needs_a_debt(client):
    question = client.gis.portal.raise_debt_request(ORG, HOUSE).guid
    file = {"Name": "a.pdf", "Description": "Акт", "AttachmentHASH": "0" * 64}
    file["Attachment"] = {"AttachmentGUID": made_up(6)}
    debtor = {"person": {"firstName": "Олег", "lastName": "Образцов"}}

    for more in ({"additionalFile": file}, {"debtInfo": debtor}):
        assert error_of(answer(client, question, **more)) == "SRV999006"
    assert error_of(answer(client, question, hasDebt=True, debtInfo=debtor)) == ""


def test_another_organisations_question_is_not_found(client):
    ours, theirs = (
        client.gis.portal.raise_debt_request(org, HOUSE).guid for org in (ORG, OTHER_ORG)
    )

    assert error_of(answer(client, theirs)) == "INT002000"
    assert texts(exported(client, subrequestGUID=[ours, theirs]), ".//notFound/*") == [theirs]
    assert error_of(exported(client, subrequestGUID=theirs)) == "INT002012"


def test_a_cursor_still_serves_when_its_question_has_been_answered(client):
    client.gis.portal.raise_debt_request(ORG, HOUSE, sent=date(2026, 11, 30))
    asked = [client.gis.portal.raise_debt_request(ORG, HOUSE).guid for _ in range(4)]
    client.gis.page_size = 2
    query = {"periodOfSendingRequest": DECEMBER, "responseStatus": "NotSent"}

    first = exported(client, **query)
    answer(client, asked[2])
    last = exported(client, **query, exportSubrequestGUID=text(first, ".//nextSubrequestGUID"))

    assert [texts(page, ".//subrequestGUID") for page in (first, last)] == [asked[:2], asked[3:]]
    assert has(last, ".//lastPage")
