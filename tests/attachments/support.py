"""Files to attach, and short ways to see what the file store made of them."""

from random import Random

from gisrelay.domain.files import PART_BYTES
from tests.month.support import M, texts
from tests.support import HOUSE, ORG

ANSWERS = "importResponses"
SMALL = b"%PDF CANARY-CONTENT \x00\xff\r\n"
LARGE = Random(0).randbytes(2 * PART_BYTES) + SMALL
IN_PARTS = [("POST", "upload"), ("PUT", "1"), ("PUT", "2"), ("PUT", "3"), ("POST", "completed")]


def answer(gis, *files, request=None, **fields):
    """An answer with those attachments, to a new debt request unless one is named."""
    request = request or gis.portal.raise_debt_request(ORG, HOUSE).guid
    named = [each if isinstance(each, dict) else {"file": each} for each in files]
    return M.debt_answer(request, **fields, **({"additionalFile": named} if named else {}))


def request_of(item):
    return item.key.removeprefix("answer ")


def attached(gis, operation=ANSWERS):
    """The store's files that the latest request names."""
    return [gis.files.held[guid] for guid in texts(gis.sends(operation)[-1], "AttachmentGUID")]


def contents(gis):
    return [file.content for file in attached(gis)]


def parts_sent(gis):
    return [part for method, part in gis.files.calls if method == "PUT"]


def pauses(box):
    return [(each.scope.operation, each.cause.value) for each in _paused(box)]


def _paused(box):
    with box.store.read() as tx:
        return [pause.paused for pause in tx.pauses.all()]
