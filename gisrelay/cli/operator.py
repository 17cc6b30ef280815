"""The operator's commands, each of which calls the method of `Operator` with its name.

They are `retry`, `repair`, `resend`, `resolve`, `cancel`, `erase`, `pause`, `resume` and `rebind`.
"""

import getpass
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

import click

from gisrelay import Actions, Operator
from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import (
    config_option,
    filter_options,
    house_option,
    json_option,
    operation_option,
    options,
    org_option,
)

_RISK = "If the first message lands after all, GIS may hold a duplicate."
_RESOLUTIONS: dict[str, tuple[str, Callable[..., Actions]]] = {
    "accepted": ("accepted", Operator.resolve_accepted),
    "rejected": ("rejected", Operator.resolve_rejected),
    "same": ("to take the row that GIS holds", Operator.resolve_same),
    "new": ("to be created", Operator.resolve_new),
    "overwrite": ("to be sent", Operator.resolve_overwrite),
}

_who_and_why = options(
    click.option("--by", metavar="NAME", help="Who acts, for the log.  [default: your login]"),
    click.option("--reason", metavar="TEXT", default="", help="Why, for the log."),
    json_option,
    config_option,
)
_on_records = options(
    click.argument("key", required=False),
    filter_options,
    click.option("--all", "every", is_flag=True, help="Every record that the action fits."),
    _who_and_why,
)
_on_work = options(org_option, house_option, operation_option, _who_and_why)


@click.command()
@_on_records
def retry(**given: Any) -> None:
    """Try again.

    A rejected or cancelled record is submitted again. An unknown one is rechecked now, and is
    not sent in a new message. A parked one gets another try.

    One that an operator resolved as rejected needs its KEY: if its first message lands after all,
    GIS may hold a duplicate.
    """
    _act("retried", Operator.retry, **given)


@click.command()
@_on_records
def repair(**given: Any) -> None:
    """Send a record again that GIS now shows otherwise than it was accepted.

    This overwrites what staff have changed in the fields that the record gives. `gisrelay results`
    shows those fields with both values.
    """
    _act("to be sent again", Operator.repair, **given)


@click.command()
@_on_records
@click.option("--yes", is_flag=True, help="Do not ask, even on a terminal.")
def resend(yes: bool, **given: Any) -> None:
    """Send an unknown record in a new message, at the risk of a duplicate.

    If the first message lands after all, GIS may hold the record twice. Prefer `retry`.
    """
    output.say(_RISK, err=True)
    if sys.stdin.isatty() and not yes:
        click.confirm("Resend?", abort=True, err=True)
    _act("to be resent", Operator.resend, **given)


@click.command()
@_on_records
@click.option("--accepted", is_flag=True, help="GIS holds the unknown record.")
@click.option("--rejected", is_flag=True, help="GIS does not hold it, and never will.")
@click.option("--same", is_flag=True, help="Its lookalike in GIS is the same thing: take that row.")
@click.option("--new", is_flag=True, help="It is another thing than GIS holds: create it.")
@click.option("--overwrite", is_flag=True, help="Send it, and lose what GIS's export withheld.")
@click.option("--gis-id", metavar="ID", help="GIS's id for it, with --accepted or --same.")
def resolve(gis_id: str | None, **given: Any) -> None:
    """Settle an unknown record on your word, or answer the question that holds a record back.

    Look in the portal first. After --rejected, a newer version that waits is sent, which makes a
    duplicate if the first message lands after all.
    """
    words = [word for word in _RESOLUTIONS if given.pop(word)]
    words = words or (["accepted"] if gis_id else [])
    if len(words) != 1 or (gis_id and words[0] not in ("accepted", "same")):
        raise click.UsageError(
            "Give one of --accepted, --rejected, --same, --new and --overwrite. "
            "--gis-id goes with --accepted or --same."
        )
    if given["key"] is None and (gis_id or words == ["accepted"]):
        raise click.UsageError(
            f"{'--gis-id' if words == ['same'] else '--accepted'} is for one record: give its KEY."
        )
    done, action = _RESOLUTIONS[words[0]]
    _act(done, partial(action, gis_id=gis_id) if gis_id else action, **given)


@click.command()
@_on_records
def cancel(**given: Any) -> None:
    """Cancel a pending record that is not yet in a message, or dismiss a rejected one.

    A rejected record is dismissed only by its KEY, or by --status rejected.
    """
    _act("cancelled", Operator.cancel, **given)


@click.command()
@_on_records
@click.option("--yes", is_flag=True, help="Do not ask, even on a terminal.")
def erase(yes: bool, **given: Any) -> None:
    """Erase a settled record's personal data from the database, for good.

    Every raw message that carried or listed it goes too. The events remain, and show who erased
    it and when, so leave the person's name out of --reason. GIS and your backups are not touched.

    The organisation's unconfirmed uploads in the console go as well, with the rows that it refused.
    """
    if sys.stdin.isatty() and not yes:
        click.confirm("This cannot be undone. Erase?", abort=True, err=True)
    _act("erased", Operator.erase, **given)


@click.command()
@_on_work
def pause(by: str | None, reason: str, as_json: bool, **scope: str | None) -> None:
    """Make no calls for some work, or for any, until `resume`."""
    with _operator(by, reason) as operator:
        began = operator.pause(**scope)
    with (
        open_relay() as relay,
        closing(relay.results(org=scope["org"], house=scope["house"])) as held,
    ):
        if next(held, None) is None:
            output.say("Note: there is no record in that organisation or house yet.", err=True)
    if as_json:
        output.json_line({"paused": int(began)})
    else:
        output.say("Paused." if began else "That is paused already.")


@click.command()
@_on_work
def resume(by: str | None, reason: str, as_json: bool, **scope: str | None) -> None:
    """End the pauses within some work, or all pauses, whatever began them."""
    with _operator(by, reason) as operator:
        ended = operator.resume(**scope)
    if as_json:
        output.json_line({"resumed": ended})
    else:
        output.say(f"Pauses ended: {ended}. `gisrelay status` shows any that remain.")


@click.command()
@_who_and_why
def rebind(by: str | None, reason: str, as_json: bool) -> None:
    """Say that the settings name the same stand of GIS as before, at a new address.

    Never use this to go from a test stand to production: every record would count as sent, under
    ids that mean nothing there. That takes a new database.
    """
    with _operator(by, reason) as operator:
        changed = operator.rebind()
    if as_json:
        output.json_line({"rebound": changed})
    else:
        output.say(
            "Bound to the stand of the settings." if changed else "That is its stand already."
        )


@contextmanager
def _operator(by: str | None, reason: str) -> Iterator[Operator]:
    """Open the relay, and yield its operator under the name in --by or the user's login."""
    try:
        name = by or getpass.getuser()
    except (KeyError, OSError):
        raise click.UsageError("This login has no name: say who acts with --by.") from None
    with open_relay() as relay:
        yield relay.operator(output.printable(name), output.printable(reason))


def _act(
    done: str,
    action: Callable[..., Actions],
    *,
    key: str | None,
    every: bool,
    by: str | None,
    reason: str,
    as_json: bool,
    **where: str | None,
) -> None:
    """Run an action on the selected records, and print how many were `done` or left alone."""
    # --org alone does not select: that is how a command with a forgotten KEY would look.
    if key is None and not (every or where["status"] or where["house"]):
        raise click.UsageError("Give a KEY, or select records with --status, --house or --all.")
    with _operator(by, reason) as operator:
        actions = action(operator, key, **where)
    if as_json:
        for acted in (*actions.done, *actions.skipped):
            output.json_line(asdict(acted))
        return
    output.say(f"{len(actions.done)} {done}")
    for refusal, number in Counter(acted.refusal for acted in actions.skipped).items():
        output.say(f"{number} left alone: {refusal}")
