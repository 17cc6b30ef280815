"""What the codes of the import of houses do to a record."""

import pytest

from gisrelay.simulations.month import HOUSES
from tests.month.support import M, altered, codes, given, send
from tests.support import standing


@pytest.mark.parametrize("code", ["INT004170", "INT004171"])
def test_a_lack_of_rights_pauses_the_flat_and_rejects_nothing(box, code):
    given(box, M.building())
    box.fault("reject-item", on=HOUSES, account="1", codes=(code,))

    (flat,) = send(box, M.flat("1"))
    assert flat.outcome().status == "pending"

    box.run_for(86_400)
    assert flat.outcome().status == "accepted"
    assert len(box.gis.held("premises")) == 1


def test_a_house_that_is_said_to_exist_is_read_back_before_it_is_rejected(box):
    box.fault("reject-item", on=HOUSES, codes=("INT004132",))

    (house,) = send(box, M.building())

    assert (standing(house), codes(house)) == (("rejected", "read-back"), ["INT004132"])


def test_an_outdated_id_does_not_pass_for_an_annulment(box):
    given(box, M.building(), M.flat("1"))
    box.fault("reject-item", on=HOUSES, account="1", codes=("INT004127",))
    annulled = M.flat("1", AnnulmentReason={"book": 330, "code": "1"})

    (item,) = send(box, altered(annulled, context={"element": "ResidentialPremisesToUpdate"}))

    assert item.outcome().status == "rejected"
    assert "Look up the present one" in item.outcome().hints()[0]
