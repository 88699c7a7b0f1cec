"""The demo runs with only the packages that scripts/demo installs, which the tests exceed."""

import importlib.metadata
import re
import subprocess
import sys

from support.binary import BINARY, REPOSITORY, TIMEOUT_SECONDS, environment


def test_the_demo_needs_only_its_own_requirements(tmp_path):
    requirements = (REPOSITORY / "requirements" / "demo.txt").read_text()
    packages = tmp_path / "packages"
    packages.mkdir()
    for name in re.findall(r"^\w[\w-]*", requirements, re.MULTILINE):
        distribution = importlib.metadata.distribution(name)
        for folder in {file.parts[0] for file in distribution.files} - {".."}:
            (packages / folder).symlink_to(distribution.locate_file(folder))

    program = "import pathlib, bench.demo; bench.demo.main(pathlib.Path('data').resolve(), 10_000)"
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", program],  # -S leaves out the installed packages.
        cwd=tmp_path,
        env=environment({"PYTHONPATH": f"{REPOSITORY}:{packages}", "TARN_BINARY": str(BINARY)}),
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert re.findall(r"^(\w+) +1760 ", output, re.MULTILINE) == ["hash", "radix", "auto"]
