"""The hot paths of the block store and the pager, under JMH. They have no targets.

docs/performance.md explains the method.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from comparison import WARM_UP_ROUNDS, conclude
from jvm import java_command

WARM_UP_MILLIS, ROUND_MILLIS = 800, 400


def measure(pattern: str, rounds: int) -> dict[str, list[float]]:
    """For each benchmark, the mean microseconds of a call in each measured round."""
    options = (
        f"-bm avgt -tu us -f 1 -foe true -wi {WARM_UP_ROUNDS} -w {WARM_UP_MILLIS}ms"
        f" -i {rounds} -r {ROUND_MILLIS}ms -rf json"
    )
    with tempfile.TemporaryDirectory(prefix="ramet-bench-") as scratch:
        report = Path(scratch) / "jmh.json"
        command = java_command("org.openjdk.jmh.Main", *options.split(), "-rff", report, pattern)
        if subprocess.run(command, check=False).returncode != 0:
            sys.exit("JMH failed: see above.")
        results = json.loads(report.read_text())
    microseconds = {}
    for result in results:
        name = ".".join(result["benchmark"].split(".")[-2:]).replace("Benchmark", "")
        settings = [value.lower() for value in result.get("params", {}).values()]
        microseconds[", ".join([name, *settings])] = result["primaryMetric"]["rawData"][0]
    return microseconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=".", help="runs the names that match it")
    parser.add_argument("--rounds", type=int, default=8, help="measured rounds (default 8)")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")

    microseconds = measure(options.pattern, options.rounds)

    print(f"\n{'':42}{'p50':>11}{'p95':>11}")
    for name, samples in microseconds.items():
        cuts = statistics.quantiles(samples, n=20, method="inclusive")
        print(f"{name:42}{cuts[9]:8.1f} µs{cuts[18]:8.1f} µs")
    return conclude("micro", {}, {"measured_microseconds": microseconds})


if __name__ == "__main__":
    sys.exit(main())
