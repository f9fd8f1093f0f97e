"""A CI job from a warm template: build the project's environment once, then test each change in it.

The template is captured with its service running, so a job starts with nothing to install or wait
for. A second run of this program finds every step of the build in the cache.

Run it with `python examples/ci_job.py` once Ramet is up.
"""

import tempfile
import time
from pathlib import Path

from sample_project import PATCHES, STATS, TESTS

from ramet import Ramet

DOCKERFILE = """\
FROM ramet:python
USER user
WORKDIR /workspace/app
COPY --chown=user *.py ./
RUN git init -q && git add . && git commit -qm 'Add median'
"""
# It stands for the database that real tests would need.
SERVICE = "python -m http.server 8000"
SERVICE_IS_UP = "curl -fsS -o /dev/null localhost:8000"

with Ramet() as client, tempfile.TemporaryDirectory() as checkout:
    for name, text in {"Dockerfile": DOCKERFILE, "stats.py": STATS, "test_stats.py": TESTS}.items():
        Path(checkout, name).write_text(text)
    client.build_template(
        "median-ci",
        context=checkout,
        start=SERVICE,
        ready=SERVICE_IS_UP,
        on_log=lambda text: print(text, end=""),
    )

    for change in ("lower-middle", "mean-if-even"):
        began = time.monotonic()
        with client.sandbox("median-ci") as job:
            job.exec(f"{SERVICE_IS_UP} && git apply", stdin=PATCHES[change], check=True)
            verdict = "FAIL" if job.exec("pytest -q").exit_code else "pass"
        print(f"{change:14}{verdict}  in {time.monotonic() - began:.1f} s")
