"""The `gisrelay` command."""

import click

from gisrelay.cli import (
    auditing,
    checking,
    delivering,
    describing,
    exporting,
    operating,
    reporting,
    serving,
    sheets,
    simulating,
    trials,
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
    simulating.demo,
    delivering.init,
    checking.doctor,
    describing.operations,
    describing.describe,
    sheets.template,
    delivering.submit,
    delivering.run,
    exporting.export,
    exporting.incoming,
    exporting.download,
    reporting.status,
    reporting.health,
    reporting.results,
    sheets.rejected,
    reporting.history,
    serving.console,
    checking.inspect,
    describing.errors,
    operating.retry,
    operating.resend,
    operating.resolve,
    operating.cancel,
    operating.pause,
    operating.resume,
    operating.erase,
    operating.rebind,
    operating.move,
    auditing.audit,
    trials.simulate,
    simulating.fake_gis,
):
    main.add_command(_command)
