"""Writes the blocking client, src/ramet/_sync, from the asynchronous one, src/ramet/_async.

Run it after each change there: python sdk-python/generate_sync.py
"""

import re
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent / "src" / "ramet"
# runtime.py is where the two clients differ, so each has its own.
MODULES = sorted(
    {path.name for path in (PACKAGE / "_async").glob("*.py")} - {"__init__.py", "runtime.py"}
)

REWRITES = (
    (r"(?m)^.*\benterable\n", ""),
    (r"\bramet\._async\b", "ramet._sync"),
    (r"\basync (def|with|for)\b", r"\1"),
    (r"\bawait ", ""),
    (r"\bAsync(?=[A-Z])", ""),
    (r"\b__a(enter|exit)__\b", r"__\1__"),
    (r"\ba(close|read|iter_bytes)\b", r"\1"),
    (r"\btasks\b", "threads"),
)


def generate(module: str) -> str:
    source = (PACKAGE / "_async" / module).read_text(encoding="utf-8")
    for pattern, replacement in REWRITES:
        source = re.sub(pattern, replacement, source)
    source = f"# Generated from _async/{module} by generate_sync.py. Do not edit.\n{source}"
    for step in (["check", "--select=I", "--fix-only", "--quiet"], ["format"]):
        source = _ruff(step, PACKAGE / "_sync" / module, source)
    return source


def _ruff(arguments: list[str], path: Path, source: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--stdin-filename", str(path)]
    return subprocess.check_output(command, input=source, encoding="utf-8")


if __name__ == "__main__":
    for name in MODULES:
        (PACKAGE / "_sync" / name).write_text(generate(name), encoding="utf-8")
