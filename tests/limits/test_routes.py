"""Every route of the console, as a limited user who names things of three kinds.

Her own must be served, another organisation's must get the very answer that unknown ones get, and
no answer may hold anything of that organisation. A new route fails here until `requests` has it.
"""

import re
from base64 import b64decode
from functools import cache, partial
from html import unescape
from io import BytesIO
from typing import NamedTuple
from urllib.parse import quote_plus, unquote_plus, urlencode, urlsplit
from zipfile import ZipFile, is_zipfile

from lxml import html

from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.console.support import HUNG, client_of, form
from tests.limits.scene import MONTH, scene
from tests.limits.support import LIMITED, UNKNOWN, foreign_ids, leaks
from tests.support import ORG, OTHER_ORG, count_events

BASE64 = re.compile(r'"((?:[A-Za-z0-9+/]{4}){2,}[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2})"')


class Request(NamedTuple):
    """A GET, or a POST of `data`. One that `has_no_data` shows nobody anything of what it names."""

    address: str
    data: dict | None = None
    has_no_data: bool = False

    @property
    def method(self):
        return "GET" if self.data is None else "POST"


def requests(it, blank):
    """Every request that can name `it`. `blank` gets a page's form, as the user would."""
    return [*of_pages(it), *of_searches(it), *of_blank_forms(it, blank), *of_held_forms(it)]


def of_pages(it):
    rejected = urlencode({"cause": "rejected:INT002000", "operation": IMPORT})
    of_org = [
        *(f"/{each}?" for each in ("", "attention", "files", "compare", "pauses", "pause")),
        *(f"/records?status={each}&" for each in ("accepted", "rejected", "pending", "late")),
        *(f"/{each}?{HUNG}&" for each in ("records", "act/check")),
        *("/rejected.csv?", "/rejected.xlsx?", f"/rejected.csv?{rejected}&"),
        *(f"/board{each}?period={MONTH}&" for each in ("", "/houseless")),
        *(f"/incoming{each}?" for each in ("", "/debt_requests", "/debt_requests.xlsx")),
        *("/handlers?", "/handlers/retry?handler=save-ids&"),
    ]
    by_id = [
        *(f"/record/{it.record}{each}" for each in ("", "?raw=1", "/evidence")),
        *(f"/message/{it.message}{each}" for each in ("", "/1/sent")),
        f"/act/resend?record={it.record}",
        *(f"/done/{each}" for each in (it.receipt, it.groups_receipt)),
        *(f"/files/{it.draft}{each}" for each in ("", "/reading")),
        *(f"/files/{it.file}{each}" for each in ("", "/records?status=pending", "/failed.csv")),
        *(f"/compare/{it.comparison}{n}" for n in ("", "/result.csv", "/repair?state=differs")),
        f"/pauses/{it.pause}/resume",
        f"/pauses?done={it.pauses_receipt}",
    ]
    within_org = [
        *(f"/report{n}?org=@&house={it.house}&period={MONTH}" for n in ("", ".xlsx", "/evidence")),
        *("/board?org=@&" + urlencode({"address": each}) for each in (it.address, it.house)),
        f"/debt-request/@/{it.debt_request}",
        f"/handlers/retry?org=@&handler=save-ids&outcome={it.outcome}",
    ]
    return [
        *(Request(f"{each}org={it.org}") for each in of_org),
        *map(Request, by_id),
        *(Request(each.replace("@", it.org)) for each in within_org),
        # She is free to name her own organisation beside another's house or id.
        *(Request(each.replace("@", ORG), has_no_data=True) for each in within_org),
        Request("/files/template/accounts.csv", has_no_data=True),
    ]


def of_searches(it):
    typed = (it.org, it.name, it.house, it.address, it.key, it.surname, it.gis_id)
    typed += (it.record, it.message, it.transport_guid)
    return [Request("/search?" + urlencode({"q": each})) for each in typed]


def of_blank_forms(it, blank):
    """Forms that the user has every right to, filled in with `it`."""
    named = [(org, house) for org in (it.org, it.name) for house in (it.house, it.address)]
    rows = (f"1;ЛС УО;{org};{house}" for org, house in named)
    sheet = "\n".join(["Номер ЛС;Тип лицевого счета;Организация;ФИАС дома", *rows])
    plain, work = blank("/files"), {"house": it.house, "operation": IMPORT}
    return [
        Request(f"/record/{it.record}/evidence", plain),
        Request(f"/report/evidence?org={it.org}&house={it.house}&period={MONTH}", plain),
        Request(f"/compare/{it.comparison}/stop", plain),
        *(Request("/files", plain | {"org": org, "file": sheet}) for org in (it.org, ORG)),
        *(Request(n, blank(n) | work | {"org": it.org}) for n in ("/compare", "/pause")),
        *(Request(n, blank(n) | work | {"org": ORG}, True) for n in ("/compare", "/pause")),
    ]


def of_held_forms(it):
    """Forms whose tickets name `it`."""
    ends = {
        **dict.fromkeys(("/form", "/act", "/files/read", "/files/confirm", "/files/discard"), ""),
        "/debt-request": f"/{it.org}/{it.debt_request}?again",
        "/pauses": f"/{it.pause}/resume",
        "/handlers/retry": "",
    }
    return [Request(n + end, it.forms.get(n, {"ticket": "unknown"})) for n, end in ends.items()]


def answer(client, request, it):
    """Returns the status, the text that a reader sees, and all that was sent.

    What the request itself had said is left out.
    """
    data = {
        name: (BytesIO(value.encode()), "in.csv") if name == "file" else value
        for name, value in (request.data or {}).items()
    }
    response = client.open(request.address, method=request.method, data=data, follow_redirects=True)
    if is_zipfile(file := BytesIO(response.data)):
        with ZipFile(file) as archive:
            sent = unescape("".join(archive.read(each).decode() for each in archive.namelist()))
    else:
        # A bundle holds its events and content encoded.
        encoded = BASE64.findall(response.text) if "/evidence" in request.address else ()
        sent = response.text + "".join(b64decode(n).decode(errors="ignore") for n in encoded)
    said = unquote_plus(request.address) + str(request.data)
    for each in it.texts:
        sent = sent.replace(quote_plus(each), "…").replace(each, "…") if each in said else sent
    seen = html.fromstring(sent).text_content() if response.mimetype == "text/html" else sent
    return response.status_code, seen, sent


def test_every_route_is_walked(box):
    routes = client_of(box.relay).application.url_map
    walked = set()
    for each in requests(UNKNOWN, lambda _: {}):
        rule, _ = routes.bind("").match(urlsplit(each.address).path, each.method, return_rule=True)
        walked.add((rule.rule, each.method))

    served = {
        (rule.rule, method)
        for rule in routes.iter_rules()
        if rule.endpoint != "static"
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert served - walked == set(), "add these to `requests`"


def test_no_route_tells_of_another_organisation(make_office):
    box = make_office(incoming={"debt_requests": [ORG, OTHER_ORG]})
    ours, theirs = scene(box)
    anna, ids = client_of(box.relay, LIMITED), foreign_ids(box.relay)
    blank, events = cache(partial(form, anna)), count_events(box.relay)

    for foreign, unknown in zip(requests(theirs, blank), requests(UNKNOWN, blank), strict=True):
        status, seen, sent = answer(anna, foreign, theirs)
        assert (status, seen) == answer(anna, unknown, UNKNOWN)[:2], foreign
        assert status < 500, foreign
        assert leaks(sent, ids) == [], foreign
    assert count_events(box.relay) == events

    for own in requests(ours, blank):
        status, _, sent = answer(anna, own, ours)
        assert (status, leaks(sent, ids)) == (200, []), own

    # With no limit the same requests do show the marks, so the checks above can fail.
    unlimited = client_of(box.relay)
    for each in requests(theirs, cache(partial(form, unlimited))):
        status, _, sent = answer(unlimited, each, theirs)
        assert each.has_no_data or (status == 200 and leaks(sent, ids)), each
