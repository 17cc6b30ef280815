"""Made-up records of an organisation's own services, and references to them by key."""

from typing import NamedTuple

from gisrelay.domain.values import Data
from gisrelay.simulations.everyday_bill import BilledServices
from gisrelay.simulations.month import Entry

ADDITIONAL_SERVICES = "importAdditionalServices"
MUNICIPAL_SERVICES = "importMunicipalServices"
COMMON_RESOURCES = "importGeneralNeedsMunicipalResource"

BY_KEY = BilledServices(*({"ref": key} for key in BilledServices._fields))
"""Makes `everyday_bill` refer to the records of `Services.everyday`."""

_ITEM_NAMES = {
    ADDITIONAL_SERVICES: "AdditionalServiceType",
    MUNICIPAL_SERVICES: "MainMunicipalService",
    COMMON_RESOURCES: "GeneralMunicipalResource",
}


class Services(NamedTuple):
    """Builds the services of one organisation. Keyword `fields` go beside a service's name."""

    org: str

    def additional(self, key: str, name: str, **fields: object) -> Entry:
        """Return an additional service (book 1), which by default is counted in pieces."""
        data = {"AdditionalServiceTypeName": name, "OKEI": "796"}
        return self._entry(ADDITIONAL_SERVICES, key, data | fields)

    def municipal(self, key: str, name: str, resource: str = "1", **fields: object) -> Entry:
        """Return a utility service (book 51). `resource` is 1, 2 or 3: cold, hot water or power."""
        data = {
            "MunicipalServiceRef": {"book": 3, "code": resource},
            "MainMunicipalServiceName": name,
            "MunicipalResourceRef": {"book": 2, "code": resource},
        }
        return self._entry(MUNICIPAL_SERVICES, key, data | fields)

    def common(self, key: str, name: str, resource: str = "3", **fields: object) -> Entry:
        """Return a resource for common needs (book 337), under that resource's heading."""
        inner = {
            "GeneralMunicipalResourceName": name,
            "MunicipalResourceRef": {"book": 2, "code": resource},
            "OKEI": "245" if resource == "3" else "113",
        }
        data = {"ParentCode": resource, "ImportGeneralMunicipalResource": [inner | fields]}
        return self._entry(COMMON_RESOURCES, key, data)

    def everyday(self) -> list[Entry]:
        """Return the four services that `BY_KEY` refers to. The fake starts with none of them."""
        return [
            self.municipal("water", "Холодная вода по счётчику"),
            self.municipal("power", "Электроэнергия по счётчику", "3"),
            self.additional("intercom", "Видеодомофон"),
            self.common("common_power", "Освещение подъездов"),
        ]

    def deletion(self, service: Entry) -> Entry:
        """Return the record that deletes a service."""
        return self._only("Delete", service)

    def recovery(self, service: Entry) -> Entry:
        """Return the record that recovers a deleted service, whatever it held."""
        return self._only("Recover", service)

    def _only(self, verb: str, service: Entry) -> Entry:
        element = verb + _ITEM_NAMES[service.operation]
        return self._entry(service.operation, service.record["key"], {}, element=element)

    def _entry(self, operation: str, key: str, data: Data, **context: object) -> Entry:
        return Entry(operation, {"org": self.org, "key": key, "context": context, "data": data})
