"""`describe` narrows a long operation down, and spells out its choices."""

import json

import pytest
from click.testing import CliRunner

from gisrelay.cli import main
from gisrelay.domain.recipes.paying import acknowledgment_form
from gisrelay.simulations.month import BILLS


@pytest.fixture
def describe(newest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options):
        return CliRunner().invoke(main, ["describe", BILLS, "--schemas", str(newest), *options])

    return run


def test_a_long_output_says_how_to_narrow_it_and_a_short_one_does_not(describe):
    whole, outline = (
        describe().stdout,
        describe("--field", "data.ChargeInfo", "--depth", "1").stdout,
    )

    assert whole.count("add --field data.ChargeInfo, or --depth 1") == 2
    assert "--field" not in outline
    assert "  GroupMunicipalService: object" in outline
    assert "ServiceType" not in outline


def test_a_branch_is_named_by_the_end_of_its_path(describe):
    shown = describe("--field", "ChargeInfo[1].MunicipalService").stdout
    (line,) = describe("--field", "penaltiesandcourtcosts", "--json").stdout.splitlines()

    assert "\ndata.ChargeInfo.MunicipalService: object" in shown
    assert '  ServiceType: {"book": N, "code": …}, required; or {"ref": KEY}' in shown
    assert "AccountGuid" not in shown
    assert {each["path"].split(".")[1] for each in json.loads(line)["fields"]} == {
        "PenaltiesAndCourtCosts"
    }


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--field", "MunicipalService"], "names several fields: data.ChargeInfo.MunicipalService"),
        (["--field", "ChargeInf"], "did you mean ChargeInfo"),
        (["--field", "ChargeInfo", "--example"], "takes no --field"),
    ],
)
def test_a_branch_that_cannot_be_shown_is_explained(describe, options, said):
    done = describe(*options)

    assert done.exit_code
    assert said in done.stderr


def test_a_choice_says_which_fields_go_together(describe):
    shown = describe("--depth", "1").stdout

    assert "Give at most one of: Expose, Withdraw\n" in shown
    assert (
        "Give one of these sets, where [ ] is optional:\n"
        "  - PaymentInformationKey + [PaymentInformationDetails]\n"
        "  - DetailsPaymentInformation\n"
    ) in shown


def test_a_match_is_described_first_in_the_form_that_users_write(newest):
    command = ["describe", "importAcknowledgment", "--schemas", str(newest), "--json"]

    fields = json.loads(CliRunner().invoke(main, command).stdout)["fields"]

    top = [each["path"].removeprefix("data.") for each in fields if each["path"].count(".") == 1]
    assert top[: len(acknowledgment_form.FIELDS)] == list(acknowledgment_form.FIELDS)
    assert "PaymentDocumentAck" in top
