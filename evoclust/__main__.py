"""Run the command line as `python -m evoclust`."""

import sys

from evoclust.cli import main

if __name__ == "__main__":
    sys.exit(main())
