"""Trains the dictionary that packs stored rows: `python -m tests.formats.make_dictionary SCHEMAS`.

It must never change once its format is released, since no row could be read without it. The rows
come from simulated runs. Their ids, numbers and Russian words are drawn anew for each row, so that
the dictionary learns only what real rows share with them: the names of fields and elements.
"""

import re
import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from random import Random

import zstandard

from gisrelay.adapters import store
from gisrelay.adapters.store.packing import DICTIONARY_ID
from gisrelay.simulations.month import Month
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials.month_workload import draw_month, month_conditions
from gisrelay.simulations.trials.profiles import PROFILES, draw_conditions
from gisrelay.simulations.trials.trial import Trial

ORG, HOUSE = "0a000000-0000-4000-8000-000000000001", "0b000000-0000-4000-8000-000000000002"
SIZE_BYTES = 48 * 1024
LONGEST_SAMPLE_BYTES = 3000

VARYING = re.compile(
    r"(?P<kept>https?://[^\"]*|ffffffff-ffff-|UTF-8|\bns\d+\b|\b\d+(?:\.\d+){3}\b)"
    r"|(?P<hex>\b[0-9a-f]{24,}\b|\b[0-9a-f]{4,12}(?:-[0-9a-f]{4,12}){2,4})"
    r"|(?P<digits>\d{2,})|(?P<russian>[А-Яа-яЁё]+)|(?P<canary>(?i:canary))"
)
ALPHABETS = {
    "hex": "0123456789abcdef",
    "digits": "0123456789",
    "russian": "абвгдежзиклмнопрстуфхчшыьюя",
    "canary": "abcdefghijklmnopqrstuvwxyz",
}


def scrambled(row: bytes, random: Random) -> bytes:
    drawn = {}

    def anew(found):
        if letters := ALPHABETS.get(found.lastgroup):
            text = "".join(each if each == "-" else random.choice(letters) for each in found[0])
            return drawn.setdefault(found[0], text)
        return found[0]

    return VARYING.sub(anew, row[:LONGEST_SAMPLE_BYTES].decode(errors="ignore")).encode()


def rows_of(box: Sandbox) -> Iterator[bytes]:
    with box.store.read() as tx:
        for stream in tx.raw_rows.stream_rows():
            yield from (each.state for each in stream.events)
            yield from (each.content for each in stream.vault_rows if each.content[:1] in b"{[<")


def quiet_rows(schemas: Path) -> list[bytes]:
    """Return the rows of some months without a fault, as most real rows are."""
    with Sandbox(schemas=schemas) as box:
        for number in range(1, 7):
            month = Month(ORG, HOUSE, 2026, number)
            box.advance((date(2026, number, 26) - date(1970, 1, 1)).days * 86400 - box.now)
            households = [month.household(str(flat)) for flat in range(1, 61)]
            for alike in [[month.building()], *zip(*households, strict=True)]:
                box.relay.submit_many(alike[0].operation, [each.record for each in alike])
            box.relay.run_until_idle()
        return list(rows_of(box))


def main(schemas: Path) -> None:
    rows, profile = quiet_rows(schemas), PROFILES["hostile"]
    for seed in range(4):
        with Trial(month_conditions(draw_conditions(seed, profile))) as trial:
            trial.play(*draw_month(seed, profile))
            rows += rows_of(trial.box)
    random = Random(0)
    samples = [scrambled(row, random) for row in random.sample(rows, len(rows))]
    trained = zstandard.train_dictionary(SIZE_BYTES, samples, k=2000, d=8, dict_id=DICTIONARY_ID)
    path = Path(store.__file__).with_name(f"dictionary-{DICTIONARY_ID}.zstd")
    path.write_bytes(trained.as_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
