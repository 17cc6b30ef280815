"""Runs the command in a process of its own, forked from one that has already imported it.

The imports take longer than most commands do, and the tests run hundreds of commands.
"""

import multiprocessing
import os
import runpy
import sys
from contextlib import contextmanager
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

_FORKS = multiprocessing.get_context("forkserver")
# multiprocessing makes each child import the parent's script, and so pytest.
_FORKS.set_forkserver_preload(["gisrelay.cli", "pytest"])


def run(arguments, cwd):
    """Do what `python -m gisrelay` would do in that folder, with the present environment."""
    with started(arguments, cwd) as (child, outputs):
        child.join()
        printed = [each.read_text(encoding="utf-8") for each in outputs]
    return CompletedProcess(arguments, child.exitcode, *printed)


@contextmanager
def started(arguments, cwd):
    """Yield the running process, and the files of its standard output and standard error."""
    with TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        for each in outputs:
            each.touch()
        child = _FORKS.Process(target=_main, args=(arguments, cwd, {**os.environ}, outputs))
        child.start()
        try:
            yield child, outputs
        finally:
            child.kill()
            child.join()


def _main(arguments, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, str(cwd))
    sys.argv[1:] = arguments
    for stream, path in zip((sys.stdout, sys.stderr), outputs, strict=True):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), stream.fileno())
    runpy.run_module("gisrelay", run_name="__main__")
