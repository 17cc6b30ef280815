"""A billing system on Django and PostgreSQL, in one file.

It submits each account in the transaction that saves it, and a handler saves GIS's ids back.
The relay's `database` must be Django's own. To try it, see docs/embedding.md.
"""

import os
import sys
from decimal import Decimal

import django
from django.conf import settings
from django.db import DataError, connection, models, transaction
from psycopg.conninfo import conninfo_to_dict

import gisrelay

ORG = "000000a1-aaaa-4bbb-8ccc-dddddddddddd"
HOUSE = "000000a3-aaaa-4bbb-8ccc-dddddddddddd"
URL = os.environ["DATABASE_URL"]

options = conninfo_to_dict(URL)
database = {"NAME": options.pop("dbname"), "OPTIONS": options}
settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **database}})
django.setup()

# It starts no thread, so a module may hold it, even under gunicorn's --preload.
relay = gisrelay.connect("gisrelay.toml", database=URL)


class Account(models.Model):
    """A resident's account, and its latest outcome in GIS."""

    number = models.CharField(primary_key=True, max_length=30)
    area = models.DecimalField(max_digits=8, decimal_places=2)
    gis_cursor = models.BigIntegerField(default=0)
    gis_status = models.CharField(max_length=20, default="")
    gis_id = models.CharField(max_length=36, default="")

    class Meta:
        app_label = "billing"


@transaction.atomic
def save_account(number: str, area: Decimal) -> None:
    """Save an account and submit it in one transaction: both happen, or neither."""
    # The row's lock comes first, so two saves of one account reach GIS in their own order.
    Account.objects.update_or_create(number=number, defaults={"area": area})
    house = {"FIASHouseGuid": HOUSE}
    data = {
        "isUOAccount": True,
        "TotalSquare": area,
        "Accommodation": [house],
        "PayerInfo": {},
        "AccountNumber": number,
    }
    relay.org(ORG).submit_in(connection, "importAccountData", key=number, context=house, data=data)


@relay.on_outcome("save-ids")
def save_ids(outcome: gisrelay.Outcome) -> None:
    """Save GIS's id and the status on the account.

    An outcome may come twice, so its cursor keeps an older one from overwriting a newer.
    """
    if outcome.operation != "importAccountData":
        return
    ids = {"gis_id": outcome.gis_id} if outcome.gis_id else {}
    try:
        Account.objects.filter(number=outcome.key, gis_cursor__lt=outcome.cursor).update(
            gis_cursor=outcome.cursor, gis_status=outcome.status.value, **ids
        )
    finally:
        connection.close()  # Django opens one for each thread, and closes it only after a request


def main(numbers: list[str]) -> None:
    """Save those accounts and deliver them. A real site runs the worker as a command of its own."""
    if "billing_account" not in connection.introspection.table_names():
        with connection.schema_editor() as editor:
            editor.create_model(Account)
    for number in numbers:
        try:
            save_account(number, Decimal("45.5"))
        except (gisrelay.InvalidRecordError, DataError) as error:
            print(f"not saved: {error}", file=sys.stderr)
    relay.run_until_idle()
    for account in Account.objects.order_by("number"):
        print(account.number, account.gis_status, account.gis_id)


if __name__ == "__main__":
    with relay:
        main(sys.argv[1:])
