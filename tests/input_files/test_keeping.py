"""What is kept of a file, for how long, and what an erasure leaves of it."""

import pytest

from gisrelay import move_to_postgresql, settings
from gisrelay.simulations.sandbox import Sandbox
from tests.audit.support import files_with
from tests.console.support import client_of, text
from tests.input_files.support import (
    HEADER,
    address,
    answer,
    confirm,
    counts,
    failed,
    keys,
    lines,
    post,
    row,
    send,
    upload,
)
from tests.input_files.test_confirming import FIVE, after_the_first_commit
from tests.support import DAY, HOUR, OTHER_ORG, account, deliver, sql

CANARY = "Канарейкина"


@pytest.fixture
def box(make_box, tmp_path):
    return make_box(database=tmp_path / "relay.db")


@pytest.mark.usefixtures("plain_rows")
def test_an_erasure_leaves_nothing_of_the_record_in_any_file(box, client, tmp_path):
    for number in "12":
        box.fault("reject-item", account=number)
    misspelt = row("1 ?", "много", CANARY)
    sent = send(client, lines(HEADER, row(1, surname=CANARY), row(2), misspelt), f"{CANARY}.csv")
    box.relay.run_until_idle()
    with_old_values = upload(client, lines(HEADER, row(1, surname="Новикова")))
    unread = upload(client, lines("Кто;Что", f"{CANARY};1"), org=OTHER_ORG)
    anothers = upload(client, FIVE, org=OTHER_ORG)
    assert CANARY in text(with_old_values)
    assert len(failed(client, sent)) == 4

    box.relay.operator("anna").erase("1")

    assert files_with(tmp_path, CANARY) == files_with(tmp_path, "Новикова") == []
    assert [each[0] for each in failed(client, sent)] == ["Номер ЛС", "2"]
    assert counts(client.get(address(sent))) == {"Отклонено": 1, "С ошибками": 1, "Стёрто": 1}
    assert "стирались персональные данные" in text(client.get(address(unread)))
    assert text(client.get("/files")).count("Неподанные строки удалены") == 3
    assert confirm(client, with_old_values).status_code == 409
    assert counts(confirm(client, anothers)) == {"В пути": 5}
    box.relay.audit.rebuild()
    assert box.relay.audit.verify().ok
    assert counts(client.get(address(anothers))) == {"В пути": 5}


def test_an_erasure_stops_a_file_that_is_being_submitted(box, client, monkeypatch):
    deliver(box.relay, account(5))
    preview = upload(client, FIVE)
    after_the_first_commit(box, monkeypatch, lambda: box.relay.operator("anna").erase("5"))

    assert "Подача прервалась" in text(confirm(client, preview))
    assert keys(box.relay) == ["1", "2"]


@pytest.mark.usefixtures("plain_rows")
def test_a_draft_goes_after_a_day_and_a_submitted_file_after_45(box, client, tmp_path):
    sent = send(client, lines(HEADER, row(1), row(2, "?", "Соседов")))
    draft = upload(client, lines(HEADER, row(3, surname=CANARY)))
    box.advance(DAY)

    assert confirm(client, draft).status_code == 404
    assert "Не подтверждён" not in text(client.get("/files"))
    box.relay.run_until_idle()
    assert files_with(tmp_path, CANARY) == []
    assert len(failed(client, sent)) == 2

    box.advance(44 * DAY + HOUR)
    post(client, upload(client, FIVE), "/files/discard")
    assert client.get(address(sent)).status_code == 404
    for table in ("input_files", "input_parts", "input_records"):
        assert sql(box.relay, f"SELECT * FROM {table}") == []
    assert keys(box.relay) == ["1"]


def test_files_and_remembered_columns_move_to_postgresql(make_box, postgres_url, tmp_path):
    file, content = tmp_path / "old.db", lines(f"{HEADER};Моё", f"{row(1)};x", f"{row(2, '?')};x")
    with Sandbox(database=file) as old:
        client = client_of(old.relay)
        sent = confirm(client, answer(client, upload(client, content), Моё="-"))
        draft = upload(client, FIVE)

    move_to_postgresql.move(
        file, settings.load(None, {"database": postgres_url, "audit": {"folder": str(tmp_path)}})
    )

    client = client_of(make_box(database=postgres_url).relay)
    assert len(failed(client, sent)) == 2
    assert counts(confirm(client, draft)) == {"On its way": 5}
    assert counts(upload(client, content)) == {"Unchanged": 1, "With errors": 1}
