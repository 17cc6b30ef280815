"""The `gisrelay` command. A subcommand is in the module of its name, `operator` or `directory`.

`options`, `output`, `file_submission` and `common` hold what they share.
"""

import click

from gisrelay.cli import (
    audit,
    console,
    demo,
    describe,
    diff,
    directory,
    doctor,
    download,
    errors,
    export,
    fake_gis,
    health,
    history,
    incoming,
    init,
    inspect,
    move,
    operations,
    operator,
    outcomes,
    pull,
    rejected,
    report,
    results,
    run,
    serve,
    simulate,
    space,
    status,
    submit,
    template,
)
from gisrelay.cli.common import Commands
from gisrelay.cli.options import config_option


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gisrelay")
@config_option
def main() -> None:
    """Deliver records to GIS ZhKH once each, and know what became of them.

    Start with `gisrelay demo`, which needs no set-up. Then: init, submit, run, results.
    """


for _command in (
    demo.demo,
    init.init,
    doctor.doctor,
    directory.orgs,
    directory.houses,
    directory.book,
    operations.operations,
    describe.describe,
    template.template,
    submit.submit,
    run.run,
    serve.serve,
    diff.diff,
    pull.pull,
    export.export,
    incoming.incoming,
    download.download,
    status.status,
    health.health,
    results.results,
    outcomes.outcomes,
    rejected.rejected,
    report.report,
    history.history,
    console.console,
    inspect.inspect,
    errors.errors,
    operator.retry,
    operator.repair,
    operator.resend,
    operator.resolve,
    operator.cancel,
    operator.pause,
    operator.resume,
    operator.erase,
    operator.rebind,
    space.space,
    move.move,
    audit.audit,
    simulate.simulate,
    fake_gis.fake_gis,
):
    main.add_command(_command)
