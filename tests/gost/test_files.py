"""Certificates, keys and passwords as people save them, and components that are missing."""

from pathlib import Path

import pytest

from gisrelay import SettingsError, credentials
from gisrelay.adapters.gost import gcrypt, tls, xades
from gisrelay.adapters.gost.signatures import GostSignatures
from gisrelay.domain.errors import MissingComponentError
from gisrelay.settings import Secret, SigningSettings
from gisrelay.simulations.fake_gis import wire
from tests.gost.support import PASSWORD, configure
from tests.support import made_up

ACK = wire.ack(made_up(1), made_up(2), 0).body
FORMS = {
    "by Notepad": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "below a title": lambda text: f"Bag Attributes\n    friendlyName: УК\n{text}".encode(),
    "with no last newline": lambda text: text.strip().encode(),
}


def locked(keys, **changes):
    given = {"certificate": keys.pem("ours"), "key": keys.key("locked")}
    password = Secret(file=str(keys.folder / "password.txt"))
    return SigningSettings(**given | {"password": password} | changes)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("key", ["ours", "locked"])
def test_a_certificate_and_its_key_may_share_a_file_however_it_was_saved(keys, tmp_path, form, key):
    parts = (keys.pem("ours"), keys.pem("ca"), keys.key(key))
    (both := tmp_path / "both.pem").write_bytes(
        FORMS[form]("".join(Path(each).read_text() for each in parts))
    )
    password = {} if key == "locked" else {"password": None}

    signatory = credentials.signatory(locked(keys, certificate=both, key=both, **password))

    assert xades.check(signatory.sign(ACK, 0))[:2] == (None, keys.certificate("ours"))


@pytest.mark.parametrize("form", ["by Notepad", "with no last newline"])
def test_a_password_is_its_files_first_line(tmp_path, form):
    (file := tmp_path / "password.txt").write_bytes(FORMS[form](f"{PASSWORD}\n"))

    assert credentials.secret(Secret(file=str(file)), "password") == PASSWORD


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"canary \n", "with a space"), (b"\ncanary", "empty"), ("canary".encode("utf-16"), "UTF-8")],
)
def test_a_password_file_that_could_be_misread_is_refused(tmp_path, content, cause):
    (file := tmp_path / "password.txt").write_bytes(content)

    with pytest.raises(SettingsError, match=cause):
        credentials.secret(Secret(file=str(file)), "password")


@pytest.mark.parametrize(
    ("setting", "name", "cause"),
    [
        ("certificate", "none.pem", "No such file"),
        ("certificate", "ours.key", "holds no certificate"),
        ("certificate", "plain.pem", "is not of GOST R 34.10-2012 with 256 bits"),
        ("key", "ours.pem", "holds no GOST"),
        ("key", "plain.key", "holds no GOST"),
        ("key", "locked.key", "signing.password is needed"),
    ],
)
def test_the_wrong_file_is_named_with_its_setting(keys, setting, name, cause):
    given = keys.pair("ours") | {setting: str(keys.folder / name)}

    with pytest.raises(SettingsError, match=f"signing.{setting}: .*{name}.*{cause}"):
        credentials.signatory(SigningSettings(**given))


def test_a_tls_key_of_another_certificate_is_named(keys):
    with pytest.raises(SettingsError, match=r"tls\.key: .* is not the key of"):
        tls.client_context(None, Path(keys.pem("plain")), Path(keys.key("locked")), None)


@pytest.mark.parametrize("variable", ["PATH", "OPENSSL_ENGINES"])
def test_an_encrypted_key_without_openssl_or_its_engine_names_the_packages(
    keys, tmp_path, monkeypatch, variable
):
    monkeypatch.setenv(variable, str(tmp_path))

    with pytest.raises(MissingComponentError, match="openssl and libengine-gost-openssl"):
        credentials.signatory(locked(keys))


def test_an_engine_that_cannot_be_loaded_names_its_package(office, stand, monkeypatch):
    configure(office.folder, stand.url, tls={"load_engine": True})
    monkeypatch.setenv("OPENSSL_ENGINES", str(office.folder))

    assert "install the package libengine-gost-openssl" in office.run("run", code=1).stderr


def test_without_libgcrypt_only_pins_stop_a_signed_reply(keys, monkeypatch):
    signed = keys.signatory("gis").sign(ACK, 0)
    monkeypatch.setattr(gcrypt, "find_library", lambda _: "libgcrypt-that-is-not-installed.so")
    gcrypt.library.cache_clear()

    assert GostSignatures().check(signed).verdict == "unchecked"
    with pytest.raises(MissingComponentError, match="install the package libgcrypt20"):
        GostSignatures(pins=[Path(keys.pem("gis"))]).check(signed)
