"""The rivals' way to GIS: zeep, used as its manual says."""

import uuid
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import requests
import zeep
from requests.adapters import HTTPAdapter

from benchmarks.job import CONNECTIONS, EXPORT, IMPORT, POLL, BenchmarkError, House, Place

_WSDL = "house-management/hcs-house-management-service-async.wsdl"
_VERSION = "10.0.1.1"
_READY = 3
_NOTHING_TO_EXPORT = "INT002012"


class _LocalSchemas(zeep.Transport):
    def load(self, url: str) -> bytes:
        if urlsplit(url).scheme not in ("", "file"):
            raise BenchmarkError(f"the schemas refer to {url}, which is not a local file")
        return super().load(url)


def header(org: str, message_guid: str) -> dict[str, Any]:
    """Return a request's header, as zeep's `_soapheaders` takes it."""
    fields = {"Date": datetime.now(UTC), "MessageGUID": message_guid, "orgPPAGUID": org}
    return {"Header": fields}


def export_body(house: House) -> dict[str, Any]:
    """Return the body of a request for a house's accounts."""
    return {"FIASHouseGuid": house.guid, "version": _VERSION}


def import_body(accounts: list[dict[str, Any]], message_guid: str) -> dict[str, Any]:
    """Return an import's body.

    Its TransportGUIDs follow from the MessageGUID, so a resend repeats it.
    """
    items = [
        each | {"TransportGUID": _transport_guid(message_guid, place)}
        for place, each in enumerate(accounts)
    ]
    return {"Account": items, "version": _VERSION}


def _transport_guid(message_guid: str, place: int) -> str:
    return f"{place:08x}{message_guid[8:]}"


class Gis:
    """A client with one call for each method. Threads may share it.

    A poll returns None until the result is ready.
    """

    def __init__(self, place: Place) -> None:
        session = requests.Session()
        session.trust_env = False  # no proxy, and no search for one on every call
        session.mount("http://", HTTPAdapter(pool_maxsize=CONNECTIONS))
        self.client = zeep.Client(
            str(place.schemas / _WSDL),
            transport=_LocalSchemas(session=session, operation_timeout=60),
        )
        (service,) = self.client.wsdl.services.values()
        port = next(iter(service.ports.values()))
        # The WSDL names the production host. Only its path is kept, even in the default service.
        self.path = urlsplit(port.binding_options["address"]).path
        port.binding_options["address"] = place.url + self.path
        self.service = self.client.create_service(port.binding.name, place.url + self.path)

    def send_export(self, house: House, message_guid: str) -> str:
        return self._call(EXPORT, house.org, message_guid, export_body(house)).Ack.MessageGUID

    def send_import(self, org: str, accounts: list[dict[str, Any]], message_guid: str) -> str:
        body = import_body(accounts, message_guid)
        return self._call(IMPORT, org, message_guid, body).Ack.MessageGUID

    def poll_export(self, org: str, gis_guid: str) -> dict[str, str] | None:
        """Return GIS's id for each account number that the house has."""
        if (state := self._state(org, gis_guid)) is None:
            return None
        return {row.AccountNumber: row.AccountGUID for row in state.exportAccountResult or ()}

    def poll_import(self, org: str, gis_guid: str) -> list[str | None] | None:
        """Return GIS's id for each account in the order sent, or None for one that it refused."""
        if (state := self._state(org, gis_guid)) is None:
            return None
        lines = (line for result in state.ImportResult for line in result.CommonResult)
        return [line.GUID for line in sorted(lines, key=lambda line: line.TransportGUID)]

    def _state(self, org: str, gis_guid: str) -> Any:  # noqa: ANN401
        state = self._call(POLL, org, str(uuid.uuid4()), {"MessageGUID": gis_guid})
        if state.ErrorMessage and state.ErrorMessage.ErrorCode != _NOTHING_TO_EXPORT:
            raise BenchmarkError(f"GIS answered {state.ErrorMessage.ErrorCode}")
        return state if state.RequestState == _READY else None

    def _call(self, operation: str, org: str, message_guid: str, body: dict[str, Any]) -> Any:  # noqa: ANN401
        return self.service[operation](**body, _soapheaders=header(org, message_guid)).body


def with_ids(accounts: list[dict[str, Any]], held: dict[str, str]) -> list[dict[str, Any]]:
    """Add the exported ids, so that an account which GIS has is updated and not made again."""
    return [
        each | {"AccountGUID": guid} if (guid := held.get(each["AccountNumber"])) else each
        for each in accounts
    ]
