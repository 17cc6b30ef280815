"""Starts the command, as `gisrelay` or as `python -m gisrelay`."""

import gc


def main() -> None:
    """Import the command and run it."""
    # What the imports create lives until the exit. Searching it for garbage, during the imports
    # and again at the exit, would take a fifth of a short command's time.
    gc.disable()
    from gisrelay import cli

    gc.freeze()
    gc.enable()
    cli.main(prog_name="gisrelay")


if __name__ == "__main__":
    main()
