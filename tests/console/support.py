"""A troubled day, and short ways to use the console over HTTP."""

from urllib.parse import urlencode

from jinja2 import MemcachedBytecodeCache
from lxml import html

from gisrelay.console import User, create_app
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import OTHER_HOUSE, account, accounts, deliver, made_up

SECRET = "a secret of the host's"
TOKEN = "a-token-that-is-long-enough"
ANNA = User("anna", may_act=True)
HUNG = urlencode({"cause": "hung", "operation": IMPORT})
WAITING = urlencode({"cause": "record", "operation": IMPORT})


class Compiled(dict):
    """Keeps the templates compiled, which each new application would otherwise do again."""

    set = dict.__setitem__


COMPILED = MemcachedBytecodeCache(Compiled(), ignore_memcache_errors=False)


def hang(box, *records):
    box.fault("hang-running")
    return deliver(box.relay, *records)


def orphan(number):
    return account(number, Accommodation=[{"PremisesGUID": {"ref": "flat 9"}}])


def troubled_day(box):
    """1 to 3 are accepted, 4 and 5 rejected, 7001 to 7003 hang, and 9 waits for its flat."""
    for number in "45":
        box.fault("reject-item", account=number)
    deliver(box.relay, *accounts(5), orphan(9) | {"due": "2020-01-10"})
    hang(box, *accounts(3, first=7001, house=OTHER_HOUSE))


def park(box, monkeypatch, number):
    with monkeypatch.context() as patch:
        patch.setattr(box.relay.ports.codec, "read", lambda answer: 1 / 0)
        return deliver(box.relay, account(number, house=made_up(number)))[0]


def client_of(relay, user=ANNA, secret=SECRET):
    app = create_app(relay, login=lambda _: user, secret=secret)
    app.jinja_env.bytecode_cache = COMPILED
    client = app.test_client()
    client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en"
    return client


def page(response):
    return html.fromstring(response.text)


def text(response):
    return " ".join(page(response).find(".//main").text_content().split())


def form(client, address, **typed):
    response = client.get(address)
    assert response.status_code == 200, response.text
    (ticket,) = page(response).xpath("//input[@name='ticket']/@value")
    return {"ticket": ticket, "reason": "not in the portal", "understood": "on"} | typed


def act(client, filled):
    """Posts an action's form, and returns the page that it leads to."""
    return client.post("/act", data=filled, follow_redirects=True)


def post(client, address, **typed):
    """Fills in the form of a page, posts it to that page, and returns where it leads."""
    filled = form(client, address, **typed)
    return client.post(address.partition("?")[0], data=filled, follow_redirects=True)


def rows(response):
    """The text of each row of the page's tables."""
    return [
        " ".join(" ".join(row.itertext()).split()) for row in page(response).xpath("//tbody/tr")
    ]


def link(response, words):
    """The address of the first link that begins with those words."""
    found = page(response).xpath("//main//a[starts-with(normalize-space(), $w)]/@href", w=words)
    return found[0] if found else None


def stream(relay, key):
    (outcome,) = relay.results(key)
    return outcome.id.partition(":")[0]


def acted_on(relay):
    """The keys of the records that have a note of anna's."""
    return [key for key in [outcome.key for outcome in relay.results()] if notes(relay, key)]


def notes(relay, key):
    """How many of a record's events bear anna's name."""
    return sum(each.details.get("by") == "anna" for each in relay.history(key))


def follow(control, **options):
    """Clicks in a browser, and waits for the next page and its styles. A bare click does not."""
    with control.page.expect_navigation():
        control.click(**options)


def press_enter(tab):
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def crawl(client, start="/"):
    """Every page that links lead to, by its address. The blank templates are left out."""
    found, queue = {}, [start]
    while queue:
        if (address := queue.pop()) in found or address.startswith("/files/template/"):
            continue
        response = found[address] = client.get(address, follow_redirects=True)
        if response.mimetype == "text/html":
            queue += [each for each in page(response).xpath("//a/@href") if each.startswith("/")]
    return found
