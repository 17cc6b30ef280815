"""The how-to of that name, run as it is written."""

import re
import shlex

from click.testing import CliRunner

from examples.filled_company import company
from gisrelay.cli import main
from gisrelay.domain.values import GUID
from tests.support import ROOT, blocks

PAGE = "docs/how-to/take-over.md"
KINDS = ("house", "premises", "account", "meter", "reading", "bill", "payment")


def typed(block):
    results = [CliRunner().invoke(main, shlex.split(line)[1:]) for line in block.splitlines()]
    return {each.exit_code for each in results}, "".join(each.output for each in results)


def without_ids(text):
    return GUID.sub("", text).split()


def test_each_difference_is_reported_nothing_is_lost_or_doubled_and_the_end_is_clean(
    tmp_path, monkeypatch
):
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)
    monkeypatch.chdir(tmp_path)
    steps = re.findall(
        r"(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", (ROOT / PAGE).read_text("utf-8")
    )
    with company(tmp_path) as gis:
        before = {kind: {each.guid for each in gis.held(kind)} for kind in KINDS}
        for commands, shown in steps:
            imports = sum(each.operation.startswith("import") for each in gis.requests)
            codes, printed = typed(commands)
            assert codes == {1 if shown else 0}, printed
            assert not shown or without_ids(printed) == without_ids(shown)
            if " diff " in commands or " pull " in commands:
                assert imports == sum(each.operation.startswith("import") for each in gis.requests)

    after = {kind: {each.guid for each in gis.held(kind)} for kind in KINDS}
    assert all(before[kind] <= after[kind] for kind in KINDS)
    added = {kind: len(after[kind] - before[kind]) for kind in KINDS}
    assert added == dict.fromkeys(KINDS, 0) | {"account": 1, "bill": 1}
    accounts = {each.number: each.data for each in gis.accounts()}
    assert sorted(accounts) == ["4001", "4002", "4003", "4004", "4005"]
    assert accounts["4001"]["PayerInfo"]["Ind"]["Surname"] == "Образцова"
    assert (accounts["4002"]["TotalSquare"], "LivingPersonsNumber" in accounts["4002"]) == (
        "61",
        False,
    )
    reported = " ".join(blocks(PAGE, "text"))
    assert all(
        f"\n{state} " in reported for state in ("differs", "only-ours", "only-gis", "probably-same")
    )
