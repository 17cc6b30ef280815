"""Who may upload, how much, and whose files they see."""

import io
import socket
from urllib.parse import urlsplit

import httpx
import pytest

from gisrelay.api.input_files import reading
from gisrelay.console import User
from gisrelay.console.input_files import MAX_BODY_BYTES
from gisrelay.console.standalone import serve, token_app
from tests.console.support import TOKEN, client_of, page, text
from tests.input_files.support import (
    HEADER,
    address,
    confirm,
    counts,
    failed,
    filled,
    lines,
    post,
    row,
    send,
    upload,
)
from tests.support import ORG, OTHER_ORG, account, deliver, sql

ONE = lines(HEADER, row(1))
LIMITED = User("anna", may_act=True, orgs=[ORG])
PAGES = ("", "/reading", "/records?status=pending", "/failed.csv", "/failed.xlsx")


class Unread(io.BytesIO):
    def read(self, *_):
        pytest.fail("the body was read")

    readinto = readline = read


def declare(client, path, size_bytes):
    body = {"wsgi.input": Unread(), "CONTENT_LENGTH": str(size_bytes)}
    return client.post(path, content_type="multipart/form-data; boundary=x", environ_overrides=body)


def test_a_body_is_not_read_if_it_is_too_large_or_its_sender_may_not_upload(box, client):
    too_large = declare(client, "/files", MAX_BODY_BYTES + 1)

    assert (too_large.status_code, "файл больше 20 МБ" in text(too_large)) == (413, True)
    for path in ("/files/read", "/files/confirm", "/act"):
        assert "слишком много текста" in text(declare(client, path, 100_000))
    for user in (None, User("boris")):
        assert declare(client_of(box.relay, user), "/files", 2**20).status_code == 403


def test_the_limits_on_a_file_itself_hold(client, monkeypatch):
    monkeypatch.setattr(reading, "MAX_RECORDS", 1)
    assert counts(upload(client, ONE)) == {"Новые": 1}
    assert "больше 1 записей" in text(upload(client, lines(HEADER, row(1), row(2))))

    monkeypatch.setattr(reading, "MAX_FILE_BYTES", len(ONE) - 1)
    assert "Файл не принят: файл больше" in text(upload(client, ONE))


def answer_to_headers_alone(url, cookie, size_bytes):
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as bare:
        head = f"Host: localhost\r\nCookie: {cookie}\r\nContent-Length: {size_bytes}"
        bare.sendall(f"POST /files HTTP/1.1\r\n{head}\r\n\r\n".encode())
        with bare.makefile(encoding="utf-8") as answer:
            return answer.read()


def test_the_standalone_server_takes_a_large_file_and_refuses_a_larger_at_once(make_box, tmp_path):
    relay = make_box(database=tmp_path / "relay.db").relay
    with (
        serve(token_app(relay, TOKEN), "127.0.0.1", 0) as url,
        httpx.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=60) as client,
    ):
        _, fields = filled(client.get("/files", params={"token": TOKEN}), "/files")

        def sent(blanks):
            content = b'{"key": "1", "data": {}}\n' + (b" " * 1023 + b"\n") * (blanks // 1024)
            return client.post("/files", data=fields, files={"file": ("in.json", content)})

        assert "по JSON не понять" in text(sent(2 * 2**20))
        assert "файл больше 20 МБ" in text(sent(MAX_BODY_BYTES))
        assert "слишком много текста" in text(client.post("/act", content=b"x" * 2**21))

        cookie = "; ".join(map("=".join, client.cookies.items()))
        assert "файл больше 20 МБ" in answer_to_headers_alone(url, cookie, 2**40)
        assert "Нужен вход" in answer_to_headers_alone(url, "", 2**20)


def test_a_user_who_may_only_look_follows_a_file_and_changes_none(box, client):
    draft, sent = upload(client, ONE), send(client, ONE)
    looking = client_of(box.relay, User("anna"))

    for shown in ("/files", address(draft), address(sent)):
        assert (response := looking.get(shown)).status_code == 200
        assert page(response).xpath("//form[@method='post']") == []
    for step in ("/files/read", "/files/confirm", "/files/discard"):
        assert post(looking, draft, step).status_code == 403
    assert looking.get(f"{address(draft)}/reading").status_code == 403


def test_a_limited_user_neither_sees_nor_submits_anothers(box, client):
    deliver(box.relay, account(2, OTHER_ORG, TotalSquare="777"))
    mixed = lines(f"{HEADER};Организация", f"{row(1)};", f"{row(2)};{OTHER_ORG}")
    hidden = [
        upload(client, ONE, "чужой.csv", OTHER_ORG),
        upload(client, mixed, "чужой.csv"),
        upload(client, lines("Кто;Что", "Чужаков;1"), "чужой.csv"),
    ]
    shared, limited = upload(client, ONE), client_of(box.relay, LIMITED)

    assert {limited.get(address(n) + each).status_code for n in hidden for each in PAGES} == {404}
    assert "чужой" not in limited.get("/files").text
    assert post(limited, hidden[0], "/files/discard").status_code == 403
    assert upload(limited, ONE, org=OTHER_ORG).status_code == 404
    assert "Check it again to send it" in text(limited.get(address(shared)))

    preview = upload(limited, mixed)
    assert counts(preview) == {"New": 1, "With errors": 1}
    assert "777" not in preview.text
    assert "/files/confirm" not in client.get(address(preview)).text, "it would store the other row"
    assert len(failed(limited, confirm(limited, preview))) == 2
    assert sql(box.relay, "SELECT key, item FROM records ORDER BY key") == [("1", 1), ("2", 1)]


def test_a_files_name_and_cells_stay_text(client):
    name = "..\\..\\<img src=x onerror=alert(1)>\u202e{0}.csv"

    form = upload(client, lines(f"{HEADER};<i>{{0}}", f"{row(1)};<i>"), name)

    for response in (form, client.get("/files")):
        assert "<img src=x onerror=alert(1)>{0}.csv" in text(response)
        assert page(response).xpath("//img | //i") == []
        assert "..\\" not in response.text
