"""The entry point of `python -m bench`."""

import sys

from bench.race import main

sys.exit(main())
