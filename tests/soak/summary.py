"""The verdict, on the terminal and as JSON."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from soak import oracles
from soak.journal import Journal
from soak.options import Options


def coverage(options: Options, faults: Sequence[dict[str, Any]]) -> Iterator[str]:
    """`faults` are those that struck."""
    if len(faults) < options.faults:
        yield f"only {len(faults)} of {options.faults} faults struck"
    for field, wanted in (("kind", options.kinds), ("phase", options.phases)):
        missing = sorted(set(wanted) - {fault[field] for fault in faults})
        yield from oracles.same(f"the {field}s that never struck", [], missing)


def conclude(options: Options, journal: Journal, folder: Path) -> None:
    by_kind = Counter(fault["kind"] for fault in journal.faults)
    phases = [fault["phase"] for fault in journal.faults if fault["phase"]]
    figures = {
        "options": asdict(options) | {"results": str(options.results)},
        "seconds": round(journal.elapsed_seconds()),
        "faults_by_kind": dict(by_kind.most_common()),
        "work": journal.work(),
        "histories": journal.histories,
        "violations": journal.violations,
        "faults": journal.faults,
    }
    (folder / "soak.json").write_text(json.dumps(figures, indent=2) + "\n")

    print(f"\nFaults: {len(journal.faults)}, of which {len(phases)} at {len(set(phases))} phases")
    for name, count in by_kind.most_common():
        print(f"{count:8,} {name}")
    print("Work:")
    for name, count in journal.work().items():
        print(f"{count:8,} {name}")
    for name, sizes in journal.histories.items():
        print(
            f"Histories of the large {name}: {sizes['count']},"
            f" with at most {sizes['most_events']:,} events and {sizes['most_bytes']:,} bytes"
        )
    for violation in journal.violations:
        headline = violation["problem"].splitlines()[0]
        print(f"VIOLATION at {violation['time']} in {violation['subject']}: {headline}")
    verdict = (
        f"FAILED with {len(journal.violations)} violations" if journal.violations else "Passed"
    )
    minutes, seconds = divmod(round(journal.elapsed_seconds()), 60)
    print(f"{verdict} in {minutes} min {seconds} s, with --seed {options.seed}. See {folder}")
