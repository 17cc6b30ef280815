"""`python -m gisrelay`."""

from gisrelay.cli import main

main(prog_name="gisrelay")
