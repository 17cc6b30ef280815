"""Makes the digest by which `application/intake/unchanged.py` knows a record that comes again."""

import json
from base64 import b64encode
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from uuid import UUID

from gisrelay.application.intake.validation import ADDRESS
from gisrelay.application.ports import Ports
from gisrelay.domain.values import Data

_DIGEST_BYTES = 12


class Digests:
    """Makes the digests of one input's records. Equal digests mean equal validated content.

    So a digest covers all that validation depends on: the record, the schemas, the recipes and
    gisrelay's version. A host's own recipe has no version, so its records get no digest.
    """

    def __init__(self, ports: Ports, operation: str) -> None:
        recipe = ports.recipes.get(operation)
        self._is_known = recipe is None or type(recipe).__module__.startswith("gisrelay.")
        # Other recipes say what this one's references mean.
        recipes = [(type(n).__qualname__, n.referred_as, n.refers_to) for n in ports.recipes]
        rules = [_own_version(), ports.codec.fingerprint(), operation, recipes]
        self._of_rules = sha256(repr(rules).encode())

    def of(self, record: Data, *, is_guarded: bool) -> str:
        """Return the digest of a record whose names are resolved, or "" if it can have none."""
        context = record["context"]
        # An address is no part of the content, and is noted each time.
        if not self._is_known or (isinstance(context, dict) and ADDRESS in context):
            return ""
        try:
            text = _JSON.encode([is_guarded, record])
        except (TypeError, ValueError, RecursionError):
            return ""
        if '"file":' in text:  # an attachment may change under the same name
            return ""
        digest = self._of_rules.copy()
        digest.update(text.encode(errors="surrogatepass"))
        return b64encode(digest.digest()[:_DIGEST_BYTES]).decode()


@cache
def _own_version() -> str:
    return version("gisrelay")


def _with_its_type(value: object) -> object:
    """Spell a value that JSON lacks, so that it differs from text: a field may take only one."""
    if type(value) not in (Decimal, date, datetime, UUID):
        raise TypeError(type(value))
    return {"": [type(value).__name__, str(value)]}


_JSON = json.JSONEncoder(ensure_ascii=False, sort_keys=True, default=_with_its_type)
