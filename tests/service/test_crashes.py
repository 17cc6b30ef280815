"""Eight clients post while the service is killed, and a ninth follows the feed."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from time import sleep

import httpx

from tests.service.support import RECORDS
from tests.support import account, made_up, numbers_held, wait_for

CLIENTS, KILLS, BATCH = 8, 3, 3


class Traffic:
    """Clients that each keep to one address. Two of them post each batch, so repeats race."""

    def __init__(self, services):
        self._services = services
        self.stored, self.feed = [], []
        self.failures = 0
        self.stop_posting, self.stop_reading = threading.Event(), threading.Event()

    def post(self, number):
        pair = number // 2
        with self._services[number % len(self._services)].client() as client:
            for batch in count(1):
                first = 100_000 * pair + BATCH * batch
                records = [account(first + n, house=made_up(pair + 1)) for n in range(BATCH)]
                done = self._until_answered(client, "POST", RECORDS, json=records)
                assert done["refused"] == []
                self.stored += done["items"]
                if self.stop_posting.wait(0.05):
                    return

    def follow(self):
        after = 0
        with self._services[0].client() as first, self._services[-1].client() as last:
            while not self.stop_reading.wait(0.02):
                for client in (first, last):
                    query = {"after": after, "limit": 20}
                    page = self._until_answered(client, "GET", "/api/v1/outcomes", params=query)
                    self.feed += page["items"]
                    after = page["next"]

    def _until_answered(self, client, *request, **options):
        while not self.stop_reading.is_set():
            try:
                return client.request(*request, **options).raise_for_status().json()
            except httpx.TransportError:
                self.failures += 1
                sleep(0.05)
        return {"items": [], "refused": [], "next": 0}


def test_every_record_that_got_a_2xx_is_in_gis_once_and_in_the_feed_once(
    office, serve, database, reserve_port
):
    gis = office.fake_gis()
    settings = office.folder / "gisrelay.toml"
    settings.write_text(f'database = "{database}"\n{settings.read_text()}')
    services = [serve(reserve_port()) for _ in range(2 if "://" in database else 1)]
    traffic = Traffic(list(services))

    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        try:
            following = pool.submit(traffic.follow)
            posting = [pool.submit(traffic.post, number) for number in range(CLIENTS)]
            for turn in range(KILLS):
                stored, calls = len(traffic.stored), len(gis.requests)
                wait_for(lambda: len(traffic.stored) > stored + 20 and len(gis.requests) > calls)  # noqa: B023
                victim = turn % len(services)
                services[victim].kill()
                services[victim] = serve(services[victim].port)
            traffic.stop_posting.set()
            for each in posting:
                each.result()
            keys = {each["key"] for each in traffic.stored}
            wait_for(lambda: len(traffic.feed) >= len(keys) or following.done())
        finally:
            traffic.stop_posting.set()
            traffic.stop_reading.set()
        following.result()

    assert traffic.failures >= KILLS
    assert numbers_held(gis) == sorted(map(int, keys))
    assert {each["item"] for each in traffic.stored} == {1}
    assert max(Counter(each["key"] for each in traffic.stored if each["new"]).values()) == 1
    assert sorted((n["key"], n["status"], n["gis_id"]) for n in traffic.feed) == sorted(
        (each.number, "accepted", each.guid) for each in gis.accounts()
    )
    assert [each.end() for each in services] == [0] * len(services)
