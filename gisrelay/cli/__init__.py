"""The `gisrelay` command."""

import click

from gisrelay.cli import (
    audit,
    demo,
    describe,
    doctor,
    export,
    operator,
    serve_console,
    sheets,
    simulate,
    status,
    submit,
)
from gisrelay.cli.common import Commands, config_option


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gisrelay")
@config_option
def main() -> None:
    """Deliver records to GIS ZhKH once each, and know what became of them.

    Start with `gisrelay demo`, which needs no set-up. Then: init, submit, run, results.
    """


for _command in (
    demo.demo,
    submit.init,
    doctor.doctor,
    describe.operations,
    describe.describe,
    sheets.template,
    submit.submit,
    submit.run,
    export.export,
    export.incoming,
    export.download,
    status.status,
    status.health,
    status.results,
    sheets.rejected,
    status.history,
    serve_console.console,
    doctor.inspect,
    describe.errors,
    operator.retry,
    operator.resend,
    operator.resolve,
    operator.cancel,
    operator.pause,
    operator.resume,
    operator.erase,
    operator.rebind,
    operator.move,
    audit.audit,
    simulate.simulate,
    demo.fake_gis,
):
    main.add_command(_command)
