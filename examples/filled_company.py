"""A made-up company to take over: a fake GIS that an earlier program has filled, and your files.

    python examples/filled_company.py FOLDER

It writes the settings and the files into FOLDER, and serves the fake until Ctrl-C.
docs/how-to/take-over.md says what to do with them.
"""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from gisrelay.simulations.month import Entry, Month
from gisrelay.simulations.sandbox import Sandbox

ORG = "0a000000-0000-4000-8000-000000000001"
HOUSE = "0b000000-0000-4000-8000-000000000001"
MONTH = Month(ORG, HOUSE, 2026, 12)

SETTINGS = """\
[gis]
url = "{url}"
schemas = {schemas}
requests_per_minute = 60000

[timing]
poll = [0.02]
grace = 0
"""

ACCOUNTS = """\
Номер ЛС;Тип ЛС;Адрес дома;Номер помещения;Общая площадь;Количество проживающих
4001;ЛС УО;г. Тверь, ул. Мира, д. 9;1;45,5;
4002;ЛС УО;г. Тверь, ул. Мира, д. 9;2;61;удалить
4003;ЛС УО;г. Тверь, ул. Мира, д. 9;3;45,5;
4005;ЛС УО;г. Тверь, ул. Мира, д. 9;5;38;
"""


def what_gis_holds() -> Iterator[Entry]:
    """Yield the work of the earlier program and of staff."""
    payer = {"Ind": {"Surname": "Образцова", "FirstName": "Анна"}}
    yield MONTH.building()
    yield from (MONTH.flat(number) for number in "12345")
    yield MONTH.account("1", AccountNumber="4001", PayerInfo=payer)
    yield MONTH.account("2", AccountNumber="4002", LivingPersonsNumber=3)
    yield MONTH.account("3", AccountNumber="04003")
    yield MONTH.account("4", AccountNumber="4004")
    yield from (MONTH.meter("1"), MONTH.reading("1"), MONTH.bill("1"), MONTH.bill("2"))
    yield MONTH.payment("1")


def our_bills() -> Iterator[dict[str, object]]:
    """Yield the bills as your billing program has them."""
    for flat, account, amount in (("1", "4001", 100), ("2", "4002", 120), ("5", "4005", 80)):
        record = MONTH.bill(flat, amount, AccountGuid={"account": account}).record
        yield record | {"key": f"{account}/2026-12"}


@contextmanager
def company(folder: Path) -> Iterator[FakeGis]:
    """Write the files, and serve the filled GIS while the block runs."""
    with Sandbox() as earlier:
        for operation, record in what_gis_holds():
            earlier.relay.submit_many(operation, [record])
        earlier.relay.run_until_idle()
        registry = earlier.gis.register.organisations
        registry.register(ORG, "УК Пример")
        registry.delegate(ORG)
        registry.manage(ORG, [HOUSE])
        registry.addresses[HOUSE] = "г. Тверь, ул. Мира, д. 9"
        with serve(earlier.gis) as url:
            files = {
                "gisrelay.toml": SETTINGS.format(url=url, schemas=json.dumps(str(DEMO_SCHEMAS))),
                "accounts.csv": ACCOUNTS,
                "bills.jsonl": "".join(json.dumps(each) + "\n" for each in our_bills()),
            }
            folder.mkdir(exist_ok=True)
            for name, text in files.items():
                with (folder / name).open("x", encoding="utf-8") as file:
                    file.write(text)
            yield earlier.gis


if __name__ == "__main__":
    with company(Path(sys.argv[1])), suppress(KeyboardInterrupt):
        print(f"The fake GIS is running. Go to {sys.argv[1]} in another terminal.")
        threading.Event().wait()
