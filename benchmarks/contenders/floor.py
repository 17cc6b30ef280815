"""The floor: the same HTTP calls on as many threads, from prebuilt bytes, with nothing stored."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

from lxml import etree

from benchmarks.contenders import soap
from benchmarks.job import CONNECTIONS, EXPORT, IMPORT, POLL, BenchmarkError, Contender, Job, Place

_GAP = "00000000-0000-0000-0000-000000000000"
_ACKED = re.compile(rb"Ack><[\w:]*MessageGUID>([^<]+)")


class Floor(Contender):
    """Makes the job's calls, and reads no more of a reply than the GUID to poll with."""

    def __init__(self, place: Place) -> None:
        self._gis, self._host = soap.Gis(place), urlsplit(place.url).netloc
        self._houses: SimpleQueue[tuple[bytes, bytes, bytes] | None] = SimpleQueue()
        self._accepted = 0

    def prepare(self, job: Job) -> None:
        for house in job.by_house():
            body = soap.import_body(house.accounts, str(uuid.uuid4()))
            export = self._build(EXPORT, house.org, soap.export_body(house))
            poll = self._build(POLL, house.org, {"MessageGUID": _GAP})
            self._houses.put((export, self._build(IMPORT, house.org, body), poll))
        for _ in range(CONNECTIONS):
            self._houses.put(None)

    def deliver(self, _job: Job) -> None:
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            workers = [pool.submit(self._work) for _ in range(CONNECTIONS)]
        self._accepted += sum(each.result() for each in workers)

    def accepted(self) -> int:
        return self._accepted

    def _build(self, operation: str, org: str, body: dict[str, Any]) -> bytes:
        header = soap.header(org, str(uuid.uuid4()))
        envelope = self._gis.client.create_message(
            self._gis.service, operation, **body, _soapheaders=header
        )
        return etree.tostring(envelope, encoding="UTF-8", xml_declaration=True)

    def _work(self) -> int:
        accepted = 0
        with closing(HTTPConnection(self._host, timeout=60)) as line:
            for *sends, poll in iter(self._houses.get, None):
                for operation, request in zip((EXPORT, IMPORT), sends, strict=True):
                    gis_guid = _ACKED.search(self._post(line, operation, request))[1]
                    result = self._post(line, POLL, poll.replace(_GAP.encode(), gis_guid))
                    accepted += result.count(b"UpdateDate>") // 2
        return accepted

    def _post(self, line: HTTPConnection, operation: str, body: bytes) -> bytes:
        headers = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": f'"urn:{operation}"'}
        line.request("POST", self._gis.path, body, headers)
        response = line.getresponse()
        reply = response.read()
        if response.status != HTTPStatus.OK:
            raise BenchmarkError(f"{operation} was answered {response.status}: {reply.decode()}")
        return reply
