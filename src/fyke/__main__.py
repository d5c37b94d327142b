"""`python -m fyke` is the `fyke` command."""

import sys

from fyke.cli import main

sys.exit(main())
