"""The table of error codes, against the lists that it was made from."""

import csv

import pytest

from gisrelay.domain.error_table import ERRORS, Meaning

REJECTING = {
    Meaning.BAD_ITEM,
    Meaning.BAD_REFERENCE,
    Meaning.BAD_HOUSE,
    Meaning.MALFORMED,
    Meaning.NEEDS_PAGING,
    Meaning.OTHER,
}
# By how a list's suggested action begins.
FITTING = {
    "reject": REJECTING,
    "success-in-disguise": {Meaning.EMPTY, Meaning.EXISTS, Meaning.ENDED},
    "pause that house": {Meaning.HOUSE_DENIED},
    "pause org": {Meaning.ORG_DENIED},
    "pause all": {Meaning.ALL_DENIED, Meaning.MAINTENANCE},
    "retry": {Meaning.TRANSIENT},
    "unknown outcome": {Meaning.TRANSIENT, Meaning.FORGOTTEN},
}


@pytest.mark.parametrize("name", ["errors.tsv", "errors-houses.tsv"])
def test_every_listed_code_has_a_class_that_fits_its_suggested_action(shared, name):
    with (shared / name).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    actions = {row["code"]: row["suggested_action"] for row in rows if row["code"].isalnum()}

    assert len(actions) > 50
    assert actions.keys() - ERRORS.keys() == set()
    for code, action in actions.items():
        (fitting,) = (classes for start, classes in FITTING.items() if action.startswith(start))
        assert ERRORS[code].meaning in fitting, code
