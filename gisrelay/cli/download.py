"""`gisrelay download`: fetches an attachment."""

import click

from gisrelay.cli import output
from gisrelay.cli.common import open_relay
from gisrelay.cli.options import config_option, json_option


@click.command()
@click.argument("attachment_guid")
@click.argument("to", type=click.Path(), default=".")
@click.option("--org", metavar="ORG", required=True, help="The organisation's GUID or name.")
@click.option("--store", metavar="NAME", required=True, help="Such as homemanagement or debtreq.")
@click.option("--hash", "digest", metavar="HEX", help="The AttachmentHASH, to check it against.")
@json_option
@config_option
def download(
    attachment_guid: str, to: str, org: str, store: str, digest: str | None, as_json: bool
) -> None:
    """Fetch an attachment from GIS's file store, into the file or the folder TO.

    If it is stopped, the same command carries on from the last whole part.
    """
    attachment = {"AttachmentGUID": attachment_guid, "AttachmentHASH": digest}
    with open_relay() as relay:
        file = relay.download(attachment, to, org=org, store=store)
    if as_json:
        output.json_line({"file": str(file)})
    else:
        output.say(f"Saved as {file}")
