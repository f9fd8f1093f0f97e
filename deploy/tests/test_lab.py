"""CI does not boot the emulated host, whose Python has fewer packages than the pinned ones."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PYPI_NAMES = {"dotenv": "python-dotenv"}


def lab_packages():
    debian = (ROOT / "tests/lab/root/packages").read_text().splitlines()
    names = [name.removeprefix("python3-") for name in debian if name.startswith("python3-")]
    return [PYPI_NAMES.get(name, name) for name in names]


def link_with_requirements(name, folder):
    package = distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (folder / top).exists():
            (folder / top).symlink_to(package.locate_file(top))
    for needed in map(Requirement, package.requires or []):
        if needed.marker is None or needed.marker.evaluate({"extra": ""}):
            link_with_requirements(needed.name, folder)


def test_the_short_form_loads_with_the_labs_packages_alone(tmp_path):
    for name in lab_packages():
        link_with_requirements(name, tmp_path)
    script = 'source deploy/toolchain/lab.sh && "$0" -S -m pytest "${LAB_TESTS[@]}" --co -q'

    collected = subprocess.run(
        ["bash", "-c", script, sys.executable],
        cwd=ROOT,
        env={**os.environ, "PYTHONPATH": str(tmp_path), "RAMET_VMM": "firecracker"},
        capture_output=True,
        text=True,
        check=False,
    )

    assert collected.returncode == 0, collected.stdout + collected.stderr
    assert "test_firecracker.py::" in collected.stdout
