"""Made-up accounts for the demo, the benchmarks and tests."""

import uuid
from collections.abc import Iterator
from random import Random

from gisrelay.domain.values import Data

_SURNAMES = ("Образцов", "Примеров", "Пробин", "Шаблонов", "Макетов", "Эскизов")
_NAMES = ("Антон", "Борис", "Виктор", "Глеб", "Денис", "Егор")


def random_guid(random: Random) -> str:
    """Return a GUID that is the same for the same seed."""
    return str(uuid.UUID(int=random.getrandbits(128), version=4))


def account(org: str, house: str, number: str, **fields: object) -> Data:
    """Return the record of a plain account, keyed by its number. `fields` go into its data."""
    data = {
        "isUOAccount": True,
        "TotalSquare": "45.5",
        "Accommodation": [{"FIASHouseGuid": house}],
        "PayerInfo": {},
        "AccountNumber": number,
    }
    return {"org": org, "key": number, "context": {"FIASHouseGuid": house}, "data": data | fields}


def town(seed: int, orgs: int, houses_each: int, accounts_each: int) -> Iterator[Data]:
    """Yield the accounts of several organisations, house by house."""
    random = Random(seed)
    number = 4000
    for _ in range(orgs):
        org = random_guid(random)
        for _ in range(houses_each):
            house = random_guid(random)
            for _ in range(accounts_each):
                number += 1
                payer = {"Surname": random.choice(_SURNAMES), "FirstName": random.choice(_NAMES)}
                yield account(
                    org,
                    house,
                    str(number),
                    LivingPersonsNumber=random.randint(0, 5),
                    TotalSquare=f"{random.uniform(25, 120):.1f}",
                    PayerInfo={"Ind": payer},
                )
