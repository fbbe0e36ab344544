"""`python -m fastpose` is the `fastpose` command."""

import sys

from fastpose.cli import main

if __name__ == "__main__":
    sys.exit(main())
