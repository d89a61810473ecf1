"""The `opticom` command, which the extension module contains."""

import signal
import sys

from opticom._native import run_command


def main() -> int:
    """Run the command line of this process, and return its exit status."""
    # The command handles Ctrl-C itself. Python's handler would only run once it has returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["opticom", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
