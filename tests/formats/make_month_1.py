"""Made the files in 1/month/, by playing a month with the release that has format 1.

It runs only against that commit, and refuses to replace what it made. From the checkout's root:

    mkdir /tmp/released && git archive 81ba153 | tar -x -C /tmp/released
    PYTHONPATH=/tmp/released python -P tests/formats/make_month_1.py NEW_FOLDER
"""

# ruff: noqa: SLF001 - the private names of a released commit cannot change

import json
import re
import subprocess
import sys
from contextlib import chdir, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from gisrelay import side_files
from gisrelay.adapters.store.log import TOPICS
from gisrelay.application.operator import stands
from gisrelay.domain.files import PART_BYTES
from gisrelay.simulations.fake_gis import FakeGis, faults
from gisrelay.simulations.month import ACCOUNTS, METERS, Entry
from gisrelay.simulations.sandbox import Sandbox
from tests import postgres
from tests.month.support import M, altered
from tests.support import DAY, HOUR, HOUSE, ORG, account, made_up, names, sql

BEGINS = datetime(2026, 12, 26, 6, tzinfo=UTC).timestamp()
SETTINGS = {
    "timing": {"give_up_after": HOUR},
    "audit": {"keep_exports": HOUR},
    "incoming": {"readings": [ORG], "every": 30 * DAY},
}
FILES = {"act.pdf": 40, "scan.pdf": PART_BYTES + 1}
"""Each is so many times the letter x."""

_new_guid = FakeGis._new_guid


class Scene:
    """Plays the month, and keeps a tape of whatever changed GIS, with the GUIDs that GIS gave."""

    def __init__(self, database):
        self.guids, self.faults, self.tape, self.records = [], [], [], {}
        self.tapes_exports = False
        FakeGis._new_guid = lambda gis: self._noted(self.guids, _new_guid(gis))
        self.box = box = Sandbox(database=database, **SETTINGS)
        self.relay, self.gis, self.anna = box.relay, box.gis, box.relay.operator("anna")
        # Whoever opens the files has the same seed, for the same books, and must draw other ids.
        box.relay.ports.ids._random.seed("ids of format 1")
        box.gis._random.seed("GIS of format 1")
        self._handle, box.gis.handle = box.gis.handle, self._taped_call
        self._strike, box.gis.director.strike = box.gis.director.strike, self._taped_strike
        box.advance(BEGINS - box.now)

    def put(self, *entries):
        self.records |= {each.record["key"]: each for each in entries}
        done = [self.relay.submit_many(name, [record], files=".") for name, record in entries]
        assert not any(each.refused for each in done), done
        return [each.items[0] for each in done]

    def send(self, *entries):
        items = self.put(*entries)
        self.relay.run_until_idle()
        return items

    def run_until(self, item, event, times=1, seconds_more=2):
        worker = self.box.start_worker()
        assert self.box.advance(DAY, until=lambda: names(item.history()).count(event) >= times)
        self.box.advance(seconds_more, until=lambda: not seconds_more)  # for a send, and no poll
        worker.stop()

    def hold(self, number):
        self.anna.pause(org=ORG, house=made_up(number))

    def in_portal(self, action, *arguments):
        with self._taped({"portal": action, "arguments": arguments}):
            target = self.box if action == "type_in" else self.gis.portal
            return getattr(target, action)(*arguments)

    @contextmanager
    def _taped(self, step):
        self.guids, self.faults = [], []
        yield
        self.tape.append({"at": self.box.now, "guids": self.guids, "faults": self.faults} | step)

    def _taped_call(self, method, path, headers, body):
        jobs = len(self.gis.jobs)
        call = {"path": path, "action": headers["soapaction"], "body": body.decode()}
        with self._taped(call):
            response = self._handle(method, path, headers, body)
        is_taken = len(self.gis.jobs) > jobs
        if not (is_taken and (self.tapes_exports or self.gis.requests[-1].schema.is_import)):
            self.tape.pop()
        return response

    def _taped_strike(self, possible, operation, *about):
        rule = self._strike(possible, operation, *about)
        if rule and possible is not faults.ON_SEND:
            how = {"on": operation, "account": rule.account, "stored": rule.stored}
            self.faults.append({"fault": rule.fault, **how})
        return rule

    @staticmethod
    def _noted(notes, value):
        notes.append(value)
        return value


def own(number, **fields):
    """An account in a house of its own, which can be paused alone."""
    return Entry(ACCOUNTS, account(number, house=made_up(number), **fields))


def restore_a_backup(scene):
    scene.send(own(21))
    relay = scene.relay
    with relay.ports.store.read() as tx:
        position = tx.sql.connection.dialect.position
    ((last,),) = sql(relay, f"SELECT max({position}) FROM stored_events")
    tables = ["vault", "records", "tallies", "hours", "claims", "settlements", "aliases", "endings"]
    backup = {table: sql(relay, f"SELECT * FROM {table}") for table in tables}
    scene.send(own(21, TotalSquare="46"))
    with relay.ports.store.write() as tx:
        tx.sql.execute(f"DELETE FROM stored_events WHERE {position} > ?", [last])
        for table, rows in backup.items():
            tx.sql.execute(f"DELETE FROM {table}")
            for row in rows:
                tx.sql.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    relay.run_until_idle()
    scene.anna.resume()
    scene.send(own(21, TotalSquare="46"))


def deliver_a_month(scene):
    scene.send(M.flat("1", EntranceNum="1"))  # before its house
    scene.box.fault("crash", on="exportAccountData")
    scene.box.fault("crash", on=METERS, stored=0)
    rest = [M.flat("2"), M.account("2"), M.meter("2"), M.bill("2"), M.flat("3"), M.account("3")]
    scene.put(M.building(), M.entrance(), *M.household("1")[1:], *rest)
    scene.box.run_for(2 * HOUR)


def exchange_other_things(scene):
    box, relay = scene.box, scene.relay
    for name in ("scan.pdf", "act.pdf"):
        request = scene.in_portal("raise_debt_request", ORG, HOUSE).guid
        if name == "act.pdf":
            box.fault("refusal", on="fileStore", codes=["ExtensionException"])
        scene.send(M.debt_answer(request, additionalFile=[{"file": name}]))

    box.fault("crash", on="exportMeteringDeviceData")
    query = {"MeteringDeviceRootGUID": {"ref": "meter 1"}}
    assert len(list(relay.export("exportMeteringDeviceData", query, org=ORG))) == 1

    for number, value in (("1", "14"), ("2", "3")):
        (meter,) = relay.results(f"meter {number}")
        scene.in_portal("enter_reading", meter.gis_id, value)
    box.advance(31 * DAY)
    relay.run_until_idle()
    scene.anna.erase(next(relay.incoming()).gis_id)


def meet_trouble(scene):
    box, relay = scene.box, scene.relay
    box.fault("reject-item", account="22")
    box.fault("hang-stored", account="23")
    scene.put(
        own(22), own(23), own(24, PayerInfo={"Ind": {"Surname": "Стёртов", "FirstName": "Ян"}})
    )
    refuses = {"24"}

    @relay.on_outcome("billing")
    def save(outcome):
        assert outcome.key not in refuses

    box.run_for(3 * HOUR)
    refuses.clear()
    scene.anna.retry("handler:billing")
    relay.run_until_idle()
    scene.anna.erase("24")
    del scene.records["24"]
    relay.ports.handlers.clear()  # so that it is owed what settles from here on
    box.run_for(2 * HOUR)  # in which raw exports expire


def leave_work_in_flight(scene):
    box = scene.box
    box.fault("crash", account="11", stored=0)
    (escalated,) = scene.put(own(11))
    scene.run_until(escalated, "Doubted")
    scene.in_portal("type_in", own(11, TotalSquare="99").record)
    scene.run_until(escalated, "Escalated")
    scene.anna.retry("11")
    scene.run_until(escalated, "Escalated", times=2)

    box.fault("hang-running", account="12")
    scene.run_until(*scene.put(own(12)), "Doubted")
    scene.hold(12)
    scene.tapes_exports = True
    box.fault("crash", account="13", stored=1)
    scene.run_until(*scene.put(own(13)), "ReadOrdered", times=2)
    scene.hold(13)
    scene.run_until(*scene.put(own(14)), "ReadOrdered")
    scene.hold(14)

    for fault, entry, house in (
        ("lost-request", own(15), made_up(15)),
        ("lost-ack", M.payment("2", "70"), HOUSE),
        (None, M.reading("2"), HOUSE),
    ):
        if fault:
            box.fault(fault, on=entry.operation)
        scene.run_until(*scene.put(entry), "Batched")
        scene.anna.pause(org=ORG, house=house, operation=entry.operation)

    scene.send(M.account("4"))  # which sleeps, since its flat comes last
    for entry in (M.bill("3"), M.meter("3"), M.account("2", TotalSquare="50")):
        (item,) = scene.put(entry)
        scene.run_until(item, "Checked", names(item.history()).count("Checked") + 1, 0)
        scene.anna.pause(org=ORG, operation=entry.operation)
    scene.put(M.payment("3", "30"), M.flat("4"))
    scene.put(altered(M.bill("3"), due="2027-02-10"))
    request = scene.in_portal("raise_debt_request", ORG, HOUSE).guid
    scene.put(M.debt_answer(request, additionalFile=[{"file": "act.pdf"}]))
    scene.anna.resume()


def play(database, folder):
    scene = Scene(database)
    relay, ports = scene.relay, scene.relay.ports
    side_files.begin(ports)
    stands.bind(replace(ports, stand="http://127.0.0.1:8080"))
    for act in (restore_a_backup, deliver_a_month, exchange_other_things, meet_trouble):
        act(scene)
    leave_work_in_flight(scene)
    statuses = {each.key: each.status for each in relay.results()}
    if ports.store.has_outbox:
        scene.records["16"] = posted = own(16)
        with psycopg.connect(database) as host:
            relay.submit_many_in(host, ACCOUNTS, [posted.record])

    facts = {
        "anchor": relay.audit.seal(),
        "now": scene.box.now,
        "settings": SETTINGS,
        "files": FILES,
        "statuses": statuses,
        "outcomes": [[each.cursor, each.key, each.status] for each in relay.outcomes()],
        "incoming": [[each.cursor, each.gis_id] for each in relay.incoming()],
        "records": list(scene.records.values()),
        "tape": scene.tape,
    }
    assert relay.audit.verify().ok
    stored = {topic for (topic,) in sql(relay, "SELECT topic FROM stored_events")}
    assert stored == set(TOPICS.values()), set(TOPICS.values()) - stored
    folder.mkdir(parents=True)
    (folder / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False), "utf-8")
    for kind in side_files.KINDS:
        lines = getattr(ports, kind).lines()
        (folder / f"{kind}.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return scene.box


def main(target):
    with TemporaryDirectory() as scratch, chdir(scratch), postgres.cluster() as server:
        for name, size in FILES.items():
            Path(name).write_bytes(b"x" * size)
        with play("relay.db", target / "sqlite") as box, box.store.read() as tx:
            tx.sql.rollback()
            tx.sql.execute("VACUUM INTO ?", [str(target / "sqlite" / "relay.db")])

        with play(url := server.new_database(), target / "postgresql"):
            options = ["--schema=gisrelay", "--no-owner", "--no-privileges", "--inserts"]
            dump = subprocess.check_output([postgres.programs() / "pg_dump", *options, url])
        # Without comments and psql's own commands, any client can run it.
        plain = re.sub(rb"(?m)^(--.*|\\.*|)\n", b"", dump)
        (target / "postgresql" / "relay.sql").write_bytes(plain)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
