"""The recipes in docs/reference/console.md, run as they are printed."""

import asyncio
import subprocess
import sys

import httpx
from fastapi import FastAPI
from starlette.authentication import AuthCredentials, AuthenticationBackend, SimpleUser
from starlette.middleware.authentication import AuthenticationMiddleware

from tests.console.support import HUNG, SECRET, acted_on, form, page
from tests.support import ROOT, blocks

DJANGO, FASTAPI = blocks("docs/reference/console.md", "python")

# Django's settings are global, so it gets a process of its own.
DJANGO_HOST = f"""
import sys, django, gisrelay, werkzeug.test
from django.conf import settings
from django.core.management import call_command

settings.configure(
    SECRET_KEY={SECRET!r},
    INSTALLED_APPS=["django.contrib." + each for each in ("auth", "contenttypes", "sessions")],
    DATABASES={{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}}},
)
django.setup()
call_command("migrate", verbosity=0)
relay = gisrelay.connect(database=sys.argv[1])
{DJANGO}
from django.contrib.auth import get_user_model
from django.test import Client
from tests.console.support import form

browser, host = werkzeug.test.Client(application), Client()
assert browser.get("/gis/").status_code == 403
host.force_login(get_user_model().objects.create_superuser("anna"))
browser.set_cookie("sessionid", host.cookies["sessionid"].value)
assert browser.post("/gis/act", data=form(browser, "/gis/act/check?{HUNG}")).status_code == 303
"""


def test_in_django(day, tmp_path):
    subprocess.run([sys.executable, "-c", DJANGO_HOST, tmp_path / "relay.db"], cwd=ROOT, check=True)

    assert acted_on(day.relay) == ["7001", "7002", "7003"]


class HeaderLogin(AuthenticationBackend):
    async def authenticate(self, connection):
        if name := connection.headers.get("user"):
            return AuthCredentials(["gis:view", "gis:act"]), SimpleUser(name)
        return None


class Browser:
    def __init__(self, app, **headers):
        self.options = {"transport": httpx.ASGITransport(app), "headers": headers}

    def get(self, address):
        return asyncio.run(self.request("GET", address))

    def post(self, address, data):
        return asyncio.run(self.request("POST", address, data))

    async def request(self, method, address, data=None):
        async with httpx.AsyncClient(base_url="http://localhost", **self.options) as client:
            return await client.request(method, address, data=data)


def test_in_fastapi(day):
    app = FastAPI()
    app.add_middleware(AuthenticationMiddleware, backend=HeaderLogin())
    exec(FASTAPI, {"app": app, "relay": day.relay, "SECRET_KEY": SECRET})
    browser = Browser(app, user="anna")

    assert Browser(app).get("/gis/").status_code == 403
    links = page(browser.get("/gis/attention")).xpath("//@href | //@action")
    assert all(each.startswith(("/gis/", "?", "#")) for each in links)
    browser.post("/gis/act", data=form(browser, f"/gis/act/check?{HUNG}"))
    assert acted_on(day.relay) == ["7001", "7002", "7003"]
