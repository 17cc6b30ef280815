import pytest

from tests.limits.support import NAMES, own_day


@pytest.fixture
def make_office(make_box, tmp_path):
    def make(database=tmp_path / "relay.db", **options):
        box = make_box(database=database, names=NAMES, timing={"give_up_after": 60}, **options)
        own_day(box)
        return box

    return make


@pytest.fixture
def office(make_office):
    return make_office()
