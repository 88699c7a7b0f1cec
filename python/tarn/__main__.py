"""`python -m tarn`: becomes the tarn command that was installed with this package."""

import os
import sys
from pathlib import Path


def find_command() -> Path:
    """Looks in the places from which packaging/wheel/launcher.c can find this package."""
    for prefix in Path(__file__).parents[1:5]:
        if (command := prefix / "bin" / "tarn").is_file():
            return command
    sys.exit("tarn: the command is not installed with this package; reinstall it with pip")


if __name__ == "__main__":
    os.execv(find_command(), ["tarn", *sys.argv[1:]])
