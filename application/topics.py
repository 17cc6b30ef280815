"""The stored name of every event, and which of its fields refer to the vault.

This table is a storage contract. A class can be renamed or moved freely, but a name here cannot
change. A new event gets a line here. A new field gets a default, and needs nothing here unless it
refers to the vault. Any other change to an event's fields gets an upcast.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from gisrelay.application.ports.store import Kind
from gisrelay.domain import incoming, journal, organisation
from gisrelay.domain.export import events as export
from gisrelay.domain.message import events as message
from gisrelay.domain.record import events as record
from gisrelay.domain.upload import events as upload

Upcast: TypeAlias = Callable[[dict[str, Any]], dict[str, Any]]
"""Takes an event's stored fields in one version, and returns them as the next version has them."""


@dataclass(frozen=True)
class Topic:
    """How one kind of event is stored.

    `references` are the fields that name vault content, with the kind of that content. `deletes`
    is the field that names content which the event took out of the vault. `upcasts` lead from
    version 1 to the present version, one step each.
    """

    name: str
    references: Mapping[str, Kind] = field(default_factory=dict)
    deletes: str | None = None
    upcasts: tuple[Upcast, ...] = ()

    @property
    def event_name(self) -> str:
        """Return the name without its kind of stream, such as `Settled`."""
        return self.name.partition(".")[2]

    def stored_as(self, version: int | None = None) -> str:
        """Return what the column `topic` holds for that version, or for the present one."""
        version = version or len(self.upcasts) + 1
        return f"gisrelay:{self.name}" + (f".v{version}" if version > 1 else "")


_NOTE = {"note": Kind.NOTE}
_CONTENT = {"content": Kind.CONTENT}
_ERRORS = {"errors": Kind.ERRORS}
_REPLY = {"reply": Kind.REPLY}
_POLL = {"reply": Kind.REPLY, "poll": Kind.REQUEST}

TOPIC_OF: Mapping[type, Topic] = {
    record.Submitted: Topic("Record.Submitted", {"key": Kind.KEY} | _CONTENT | _NOTE),
    record.Rescheduled: Topic("Record.Rescheduled"),
    record.Linked: Topic("Record.Linked", _CONTENT),
    record.ReadOrdered: Topic("Record.ReadOrdered"),
    record.ReadFailed: Topic("Record.ReadFailed"),
    record.Deferred: Topic("Record.Deferred"),
    record.Checked: Topic("Record.Checked", {"held": Kind.HELD} | _CONTENT),
    record.ReadExtended: Topic("Record.ReadExtended", {"held": Kind.HELD}),
    record.Questioned: Topic("Record.Questioned", {"held": Kind.HELD}),
    record.Answered: Topic("Record.Answered", _NOTE),
    record.Batched: Topic("Record.Batched"),
    record.Doubted: Topic("Record.Doubted", _ERRORS),
    record.Requeued: Topic("Record.Requeued", _NOTE),
    record.Escalated: Topic("Record.Escalated"),
    record.Retried: Topic("Record.Retried", _NOTE),
    record.Settled: Topic("Record.Settled", _ERRORS | _NOTE | {"ids": Kind.IDS}),
    record.Drifted: Topic("Record.Drifted", {"drift": Kind.DRIFT}),
    record.Reconciled: Topic("Record.Reconciled"),
    record.Overtaken: Topic("Record.Overtaken"),
    record.Erased: Topic("Record.Erased", _NOTE),
    message.Created: Topic("Message.Created", {"held": Kind.HELD}),
    message.Sent: Topic("Message.Sent", {"request": Kind.REQUEST}),
    message.SendFailed: Topic("Message.SendFailed", _REPLY),
    message.Acked: Topic("Message.Acked", _REPLY),
    message.StateChecked: Topic("Message.StateChecked", _POLL),
    message.TimedOut: Topic("Message.TimedOut"),
    message.Completed: Topic("Message.Completed", _POLL),
    message.Retired: Topic("Message.Retired"),
    message.Purged: Topic("Message.Purged", deletes="pieces"),
    export.Ordered: Topic("Export.Ordered", _CONTENT),
    export.Linked: Topic("Export.Linked", _CONTENT),
    export.PageOrdered: Topic("Export.PageOrdered"),
    export.PageFailed: Topic("Export.PageFailed"),
    export.PageRead: Topic("Export.PageRead", {"page": Kind.PAGE}),
    export.Ended: Topic("Export.Ended", _ERRORS),
    export.Dropped: Topic("Export.Dropped", deletes="pieces"),
    upload.Attached: Topic("Upload.Attached", {"key": Kind.KEY, "parts": Kind.PARTS}),
    upload.Wanted: Topic("Upload.Wanted"),
    upload.Opened: Topic("Upload.Opened"),
    upload.Progressed: Topic("Upload.Progressed"),
    upload.Stumbled: Topic("Upload.Stumbled"),
    upload.Uploaded: Topic("Upload.Uploaded"),
    upload.Abandoned: Topic("Upload.Abandoned", _ERRORS),
    upload.Discarded: Topic("Upload.Discarded", deletes="pieces"),
    incoming.Received: Topic("Incoming.Received", {"page": Kind.PAGE}),
    incoming.AnswerSeen: Topic("Incoming.AnswerSeen"),
    incoming.Forgotten: Topic("Incoming.Forgotten", _NOTE, deletes="pieces"),
    organisation.Paused: Topic("Organisation.Paused", _NOTE),
    organisation.Resumed: Topic("Organisation.Resumed", _NOTE),
    journal.Sealed: Topic("Journal.Sealed", {"fingerprints": Kind.FINGERPRINTS}),
    journal.Restored: Topic("Journal.Restored", _NOTE),
    journal.Bound: Topic("Journal.Bound", _NOTE),
    journal.Unparked: Topic("Journal.Unparked", _NOTE),
}
