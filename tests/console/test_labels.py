from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.recipes import Label, Registration
from tests.console.support import client_of, text
from tests.support import account, deliver


def test_an_operation_is_shown_by_the_label_that_the_host_registered(make_box):
    box = make_box(recipes=[Registration(Accounts(), Label("Tenants", "Жильцы"))])
    deliver(box.relay, account(1))
    client = client_of(box.relay)

    assert "Tenants" in text(client.get("/"))
    assert "Жильцы" in text(client.get("/?lang=ru"))
