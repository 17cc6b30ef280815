"""Confirming happens once, and the file's page then follows its records."""

from gisrelay.api.input_files import drafts
from gisrelay.application.intake.input_files import HOLD_SECONDS
from gisrelay.application.queries.advice import ADVICE, is_mended_by_a_file
from gisrelay.console import User
from gisrelay.console.words import words_in
from gisrelay.domain.errors import StorageError
from gisrelay.domain.record.events import Finding
from tests.console.support import client_of, notes, page, stream, text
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
from tests.support import HOUSE, ORG, account, count_events, deliver, submit

FIVE = lines(HEADER, *map(row, range(1, 6)))


def test_a_repeat_does_nothing_even_after_a_newer_version(box, client):
    preview = upload(client, lines(HEADER, row(1)))
    confirm(client, preview)
    submit(box.relay, account(1, TotalSquare="99"))
    events = count_events(box.relay)

    again = confirm(client, preview)

    assert count_events(box.relay) == events
    assert counts(again) == {"Заменено": 1}
    assert notes(box.relay, "1") == 1


def test_an_older_tab_cannot_confirm_what_it_did_not_show(box, client):
    first = upload(client, FIVE)
    second = answer(client, client.get(f"{address(first)}/reading"), **{"Общая площадь": "-"})

    assert confirm(client, first).status_code == 409
    assert keys(box.relay) == []
    confirm(client, second)
    for step in ("/files/discard", "/files/confirm"):
        assert post(client, first, step).status_code == 409
    assert len(keys(box.relay)) == 5


def test_a_shared_login_must_give_a_name(box):
    client = client_of(box.relay, User("office", may_act=True, is_shared=True))
    preview = upload(client, FIVE)

    assert confirm(client, preview, by=" ").status_code == 400
    assert keys(box.relay) == []
    assert "by anna" in text(confirm(client, preview, by="anna"))
    assert notes(box.relay, "5") == 1


def after_the_first_commit(box, monkeypatch, happening):
    """Let something happen between two commits of a file's records, once."""
    store, left = drafts.store_in_order, [happening]

    def interrupted(ports, chunks, *more):
        def each():
            (chunk,) = chunks
            yield chunk[:2]
            if left:
                left.pop()()
            yield chunk[2:]

        return store(ports, each(), *more)

    monkeypatch.setattr(drafts, "store_in_order", interrupted)


def test_a_submission_that_was_cut_short_says_so_and_is_finished(box, client, monkeypatch):
    def fail():
        raise StorageError("the server has gone")

    preview = upload(client, FIVE)
    after_the_first_commit(box, monkeypatch, fail)
    assert confirm(client, preview).status_code == 503
    assert "ставятся в очередь" in text(confirm(client, preview))
    box.advance(HOLD_SECONDS)

    cut_short = client.get(address(preview))
    assert ("Подача прервалась" in text(cut_short), counts(cut_short)) == (True, {"В пути": 2})
    assert "Новых и изменённых записей: 5" in text(confirm(client, cut_short))
    assert [notes(box.relay, key) for key in "12345"] == [1] * 5


def test_finishing_a_file_does_not_undo_what_was_submitted_meanwhile(box, client, monkeypatch):
    def fail():
        raise StorageError("the server has gone")

    preview = upload(client, lines(HEADER, row(1), row(2, "много"), row(3), row(4, "мало")))
    after_the_first_commit(box, monkeypatch, fail)
    confirm(client, preview)
    submit(box.relay, account(1, TotalSquare="99"))
    box.advance(HOLD_SECONDS)

    finished = confirm(client, client.get(address(preview)))

    assert [(each.key, each.item) for each in box.relay.results()] == [("1", 2), ("3", 1)]
    assert [each[0] for each in failed(client, finished)[1:]] == ["2", "4"]


def test_a_process_that_stalled_and_was_taken_over_stores_no_more(box, client, monkeypatch):
    def take_over():
        box.advance(HOLD_SECONDS)
        confirm(client_of(box.relay), preview)
        submit(box.relay, account(5, TotalSquare="99"))

    preview = upload(client, FIVE)
    after_the_first_commit(box, monkeypatch, take_over)

    confirm(client, preview)

    assert [each.item for each in box.relay.results()] == [1, 1, 1, 1, 2]


def test_the_page_follows_its_own_records_and_gives_the_failed_rows_back(make_box, database):
    box = make_box(database=database)
    client = client_of(box.relay)
    submit(box.relay, account(99))
    box.fault("reject-item", account="1")
    rows = [f"{each};x" for each in (row(1), row(2, "много"), row(3))]
    form = upload(client, lines(f"{HEADER};Моё", *rows))

    sent = confirm(client, answer(client, form, Моё="-"))
    assert counts(sent) == {"On its way": 2, "With errors": 1}
    assert sent.headers["Refresh"].endswith(address(sent))
    box.relay.run_until_idle()

    done = client.get(address(sent))
    assert counts(done) == {"Accepted": 1, "Rejected": 1, "With errors": 1}
    assert "Refresh" not in done.headers
    listed = page(client.get(f"{address(sent)}/records?status=rejected"))
    assert listed.xpath("//tbody/tr/th/a/text()") == ["1"]
    header, rejected, refused = failed(client, done)
    assert [";".join(each[:-1]) for each in (header, rejected, refused)] == [
        f"{HEADER};Моё",
        *rows[:2],
    ]
    assert next(box.relay.results("1")).errors[0].code in rejected[-1]
    assert refused[-1].startswith("Общая площадь: ")

    returned = client.get(f"{address(sent)}/failed.csv").data.decode()
    mended = returned.replace(";много;", ";7;").replace(";45,5;", ";8;")
    preview = upload(client, mended.encode())
    assert counts(preview) == {"New": 1, "Changed": 1}
    confirm(client, preview)
    assert len(failed(client, done)) == 2, "the rejected row has a newer version"
    assert page(client.get("/files")).xpath("//tbody//span/text()")[:1] == ["Submitted"]


def test_a_rejected_record_of_several_rows_comes_back_as_it_was_written(box, client):
    header = "Услуга;К оплате;Тариф;Номер ЛС;ФИАС дома;Период;БИК;Расчётный счёт"
    common = f"20;10;4001;{HOUSE};ноябрь 2026;040000000;40702810000000000001"
    rows = [f"{service};{common}" for service in ("Вода", "Нет такой")]
    deliver(box.relay, account(4001))
    sent = send(client, lines(header, *rows))
    box.relay.run_until_idle()

    assert [";".join(each[:-1]) for each in failed(client, sent)] == [header, *rows]


def test_wherever_a_hint_asks_for_a_file_it_links_to_the_upload(box, client):
    causes = [*ADVICE, f"escalated:{Finding.LOST_VERSION}"]
    asking = [each for each in causes if "подайте" in words_in("ru").cause(each)["hint"].lower()]
    box.fault("reject-item")
    deliver(box.relay, account(1))
    (group,) = page(client.get("/attention")).xpath("//h3/a/@href")

    assert len(asking) > 5
    assert [each for each in asking if not is_mended_by_a_file(each)] == []
    for shown in ("/attention", group, f"/record/{stream(box.relay, '1')}"):
        (link,) = page(client.get(shown)).xpath("//main//a[. = 'Загрузить файл']/@href")
        assert link in ("/files", f"/files?org={ORG}")
