"""Answering about lookalikes from the command line."""

from tests.support import account


def test_resolve_takes_both_answers(office):
    gis = office.fake_gis()
    office.submit([account("01"), account("02")])
    office.run("run", "--until-idle")
    for file in office.folder.glob("*gisrelay.db*"):  # as if another program had placed them
        file.unlink()
    office.submit([account(1), account(2)])
    office.run("run", "--until-idle")
    assert "`resolve --same` or `resolve --new`" in office.json("results")[0]["reason"]
    assert "2 wait for your answer" in office.run("status").stdout

    office.run("resolve", "1", "--same", "--new", code=2)
    office.run("resolve", "1", "--same")
    assert "1 to be created" in office.run("resolve", "--all", "--new").stdout
    office.run("run", "--until-idle")

    assert [each.number for each in gis.accounts()] == ["1", "02", "2"]
