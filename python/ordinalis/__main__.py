"""The `ordinalis` command."""

import signal
import sys

from . import _core


def main() -> None:
    # Python's handler would wait for the command to end. Output is atomic, so stopping at once is safe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.run_command(["ordinalis", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
