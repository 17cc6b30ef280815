import ast
import inspect
import threading
import time

import pykka

from gisrelay.actors import pykka_runtime, supervisor
from tests.hosting.support import our_threads
from tests.scaling.support import houses
from tests.support import ROOT, account, deliver, statuses, submit, wait_for


def shells():
    return pykka.ActorRegistry.get_by_class_name("_ActorShell")


def private_names_of_pykka():
    classes = [each for each in vars(pykka).values() if inspect.isclass(each)]
    names = {name for each in (pykka, pykka.messages, *classes) for name in dir(each)}
    names |= {name for each in classes for name in inspect.get_annotations(each)}
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


def names_in(source):
    for node in ast.walk(ast.parse(source)):
        for field in ("attr", "name", "id", "module", "value"):
            if isinstance(name := getattr(node, field, None), str):
                yield from name.split(".")


def test_no_private_member_of_pykka_is_used_or_overridden():
    private = private_names_of_pykka()
    sources = [
        source
        for folder in ("actors", "adapters", "application", "gisrelay", "simulations")
        for file in (ROOT / folder).rglob("*.py")
        if "import pykka" in (source := file.read_text(encoding="utf-8")) or "from pykka" in source
    ]

    assert {"_start_actor_loop", "_actor_loop", "_create_actor_inbox", "_threading"} <= private
    assert sources
    assert private & {name for source in sources for name in names_in(source)} == set()


def test_one_shell_makes_call_after_call_and_each_batch_of_outcomes_has_a_new_thread(
    relay, monkeypatch
):
    monkeypatch.setattr(pykka_runtime, "SHELL_IDLE_SECONDS", 3600)
    read, ours, hosts = relay.ports.codec.read, [], []
    monkeypatch.setattr(
        relay.ports.codec,
        "read",
        lambda answer: ours.append(threading.current_thread()) or read(answer),
    )
    relay.on_outcome("note")(lambda _: hosts.append(threading.current_thread()))
    relay.start()

    for number in (1, 2):
        submit(relay, account(number))
        wait_for(lambda count=number: len(hosts) == count)
    relay.stop()

    assert len(ours) >= 8
    assert len(set(ours)) <= 4  # two for the records, and two for the control check beside them
    assert len(set(hosts) - set(ours)) == 2
    wait_for(lambda: not our_threads())


def test_a_running_worker_stops_its_idle_shells_and_still_delivers(relay, monkeypatch):
    monkeypatch.setattr(pykka_runtime, "SHELL_IDLE_SECONDS", 0)
    relay.start()

    for number in (1, 2):
        submit(relay, account(number))
        wait_for(lambda count=number: statuses(relay) == {"accepted": count})
        wait_for(lambda: not shells())


def test_calls_that_are_started_ahead_keep_to_the_connections(connect, settings, gis, monkeypatch):
    monkeypatch.setattr(supervisor, "QUICK_CALL_SECONDS", 60)
    settings["gis"]["connections"] = 4
    handle, under_way, counts = gis.handle, [], []

    def slowly(*request):
        under_way.append(request)
        counts.append(len(under_way))
        time.sleep(0.02)
        under_way.pop()
        return handle(*request)

    gis.handle, relay = slowly, connect()
    items = deliver(relay, *houses(12))

    assert max(counts) == 3  # the fourth is kept for another organisation
    assert statuses(relay) == {"accepted": len(items)}
