"""A schema is loaded whole while other threads use lxml, whose loader is one for the process."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor
from itertools import count

import pytest
from lxml import etree

from gisrelay.adapters.soap import wsdl
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.domain.operations import ITEM
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import account, made_up


class SlowParse(threading.Thread):
    """Another thread of the host's, which stays inside lxml until it is told to finish."""

    def __init__(self):
        super().__init__(daemon=True)
        self.inside, self.may_finish = threading.Event(), threading.Event()
        self.chunks = iter([b"<a/>", b""])

    def run(self):
        etree.parse(self)

    def read(self, _):
        self.inside.set()
        self.may_finish.wait()
        return next(self.chunks)


def measure_an_account():
    """Raises unless the account is valid under the schema."""
    codec = SoapCodec(DEMO_SCHEMAS)
    data = codec.normalised(IMPORT, ["Account"], account(1)["data"], "data")
    return codec.measure(IMPORT, {"Account": [{**data, ITEM: made_up(1)}]})


def measure_while_a_parse_ends(after_files):
    other, resolve, files = SlowParse(), wsdl.PackageResolver.resolve, count(1)

    def resolve_and_interrupt(*arguments):
        if next(files) == after_files:
            other.may_finish.set()
            other.join()
        return resolve(*arguments)

    wsdl.PackageResolver.resolve = resolve_and_interrupt
    other.start()
    other.inside.wait()
    measured = measure_an_account()
    return measured, other.is_alive()


@pytest.mark.parametrize("after_files", [1, 3])
def test_a_parse_that_ends_in_another_thread_costs_the_schema_no_import(after_files):
    # In a new process, since lxml never takes its loader away again once two parses have crossed.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        measured, never_ended = process.submit(measure_while_a_parse_ends, after_files).result(60)

    assert not never_ended
    assert measured == measure_an_account()
