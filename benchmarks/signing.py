"""What signing adds to a message of 100 accounts. It needs OpenSSL's GOST engine, for a key."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from gisrelay import credentials
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.application.ports.gateway import Header
from gisrelay.domain.operations import ITEM
from gisrelay.settings import SigningSettings
from gisrelay.simulations import samples
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS

ROUNDS = 200
IMPORT = "importAccountData"
NEW_KEY = "genpkey -engine gost -algorithm gost2012_256 -pkeyopt paramset:A -out key.pem"
NEW_CERTIFICATE = "req -engine gost -x509 -key key.pem -subj /CN=Benchmark -out cert.pem"
SIGN = "openssl dgst -engine gost -md_gost12_256 -sign key.pem"


def median_ms(work: Callable[[], object]) -> float:
    """Return the median wall time in milliseconds, which includes an external signer's time."""
    seconds = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds) * 1000


def main() -> None:
    """Print each signer's time, and its ratio to building the request."""
    codec, records = SoapCodec(DEMO_SCHEMAS), list(samples.town(1, 1, 1, 100))
    header = Header(records[0]["org"], records[0]["org"], time.time())
    items = [
        codec.normalised(IMPORT, ["Account"], each["data"], "data")
        | {ITEM: f"{n:08}{header.org[8:]}"}
        for n, each in enumerate(records)
    ]
    request = codec.request(IMPORT, header, {"Account": items})
    building = median_ms(lambda: codec.request(IMPORT, header, {"Account": items}))
    sys.stdout.write(f"building {len(request)} bytes: {building:.1f} ms\n")

    with TemporaryDirectory() as folder:
        for command in (NEW_KEY, NEW_CERTIFICATE):
            subprocess.run(
                ["openssl", *command.split()], cwd=folder, capture_output=True, check=True
            )
        certificate = str(Path(folder, "cert.pem"))
        signers = {
            "a key file": SigningSettings(certificate, key=str(Path(folder, "key.pem"))),
            "a command": SigningSettings(certificate, command=tuple(SIGN.split()), folder=folder),
        }
        for name, settings in signers.items():
            sign = partial(credentials.signatory(settings).sign, request, header.at)
            signing = median_ms(sign)
            sys.stdout.write(
                f"signing by {name}: {signing:.1f} ms, {signing / building:.1f} times that\n"
            )


if __name__ == "__main__":
    main()
