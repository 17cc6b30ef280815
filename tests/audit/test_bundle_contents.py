"""A bundle's report tells the truth about itself, and shows all that the file holds."""

import html
import re

import msgspec
import pytest

import gisrelay
from gisrelay.application.ports.store import Kind
from gisrelay.application.typed_vault import TypedVault
from tests.audit.support import OTHER_PAYER, PAYER, everything_in, evidence, with_evidence
from tests.month.support import M, given, parents
from tests.sheets import support as sheets
from tests.support import ORG, account, deliver, sql, submit

PHONE = "+7 900 555-01-99"


def visible(text):
    body = text[text.index("<body>") : text.index("<script")]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def first_page(text):
    return visible(text).partition(" Summary ")[0]


@pytest.fixture
def check(tmp_path):
    def check(text):
        (tmp_path / "bundle.html").write_text(text, encoding="utf-8")
        return gisrelay.verify_bundle(tmp_path / "bundle.html")

    return check


@pytest.fixture
def export(box, check):
    def export(key=None, **options):
        text = box.relay.audit.export(key, language="en", **options)
        assert check(text).flaws == []
        return text

    return export


def test_a_bundle_that_ends_at_an_older_seal_says_on_its_first_page_what_it_lacks(box, export):
    deliver(box.relay, account(1))
    submit(box.relay, account(1, TotalSquare="77"))
    box.relay.audit.seal()
    box.relay.operator("anna").cancel("1")
    submit(box.relay, account(1, TotalSquare="88"), account(2))

    one, whole = export("1", seal=False), export(org=ORG, seal=False)

    assert "whole history" not in visible(one) + visible(whole)
    assert "not up to date Events left out 2 Versions left out 1 When" in first_page(one)
    assert "Events left out 3 Versions left out 2 Records left out whole 1" in first_page(whole)
    assert "on its way (has later events)" in visible(one)


def test_a_bundle_lacks_nothing_if_only_other_records_are_unsealed(box, export):
    deliver(box.relay, account(1))
    submit(box.relay, account(2))

    text = first_page(export("1", seal=False))

    assert ("its whole history" in text, "not up to date" in text) == (True, False)


def test_a_bundle_of_unsigned_replies_says_so_of_each(box, export):
    deliver(box.relay, account(1))

    text = export("1")

    assert "Signatures were checked" not in text
    assert "Signatures on GIS's replies Not signed 2 As noted" in first_page(text)
    assert visible(text).count("The reply was not signed.") == 2


def submit_a_row_with_a_phone(box, folder):
    rows = [[*sheets.HEADER, "Телефон"], [*sheets.ROWS[0], PHONE]]
    sheets.submit(box, sheets.text_file(folder, rows), ignore=["Телефон"])
    box.relay.run_until_idle()


def test_an_ignored_column_stays_out_of_the_bundle(box, export, tmp_path):
    submit_a_row_with_a_phone(box, tmp_path)

    held = everything_in(export("0041"))

    assert ("Ёлкин" in held, PHONE in held) == (True, False)


def test_a_row_that_is_missing_from_the_vault_fails_verification(box, tmp_path):
    submit_a_row_with_a_phone(box, tmp_path)

    sql(box.relay, "DELETE FROM vault WHERE kind = 'source'")

    assert "its source is missing" in box.relay.audit.verify().flaws[0].cause


def test_a_row_that_format_1_stored_inside_the_content_is_shown(box, export, tmp_path, monkeypatch):
    def as_format_1_did(vaulted, stream, filed):
        return vaulted.put_value(stream, Kind.CONTENT, filed)

    monkeypatch.setattr(TypedVault, "put_validated", as_format_1_did)
    submit_a_row_with_a_phone(box, tmp_path)

    assert f"Телефон {PHONE}" in visible(export("0041"))


def test_a_parent_s_key_is_shown_beside_the_id_that_took_its_place(box, export):
    *_, flat, item = given(box, *parents("1", up_to="account"), M.account("1"))

    text = visible(export(item.key))

    assert f"Premises record “{flat.key}”" in text
    assert flat.outcome().gis_id in text.partition("in place of the references")[2]


def test_a_payer_that_staff_typed_is_in_a_bundle_only_if_it_was_sent_and_then_it_shows(box, export):
    box.type_in(account(1, PayerInfo=PAYER))
    box.type_in(account(2, PayerInfo=OTHER_PAYER))
    deliver(box.relay, account(1, TotalSquare="70"), account(2))

    sent, unsent = export("1"), export("2")

    assert "Канарейкина" in visible(sent).partition("Kept as GIS held it")[2]
    assert "Соседов" not in everything_in(unsent) + everything_in(sent)


def test_a_question_and_its_answer_are_told_without_the_lookalike_s_details(box, export):
    row = box.type_in(account("009002", PayerInfo=OTHER_PAYER))
    deliver(box.relay, account(9002))
    asked = export("9002")
    box.relay.operator("anna").resolve_new("9002")
    box.relay.run_until_idle()

    answered = export("9002")

    assert f"may be the same thing. Rows in GIS: {row.guid}." in visible(asked)
    assert "9002 on its way" in visible(asked)
    assert "answered: it is a new record. Operator: anna" in visible(answered)
    assert not re.search("Соседов|009002", everything_in(answered))


def test_content_that_the_report_does_not_show_fails_verification(box, export, check):
    box.type_in(account(1))
    deliver(box.relay, account(1, TotalSquare="70"))
    text = export("1")
    with box.store.read() as tx:
        (_, ref, _), *_ = list(tx.vault.all_of(Kind.HELD))
        piece = msgspec.to_builtins(tx.raw_rows.vault_row(ref))
    parsed = evidence(text)
    parsed["records"][0]["pieces"].append(piece)

    assert "does not show" in check(with_evidence(text, parsed)).flaws[0].cause


@pytest.mark.parametrize("name", ["missing.html", "."])
def test_a_file_that_cannot_be_read_is_a_relay_error_that_names_it(tmp_path, name):
    with pytest.raises(gisrelay.RelayError, match=re.escape(f"{tmp_path / name} cannot be")):
        gisrelay.verify_bundle(tmp_path / name)
