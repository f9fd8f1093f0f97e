"""Debug from the moment a test failed, as often as you like.

pytest stops in its debugger, and a snapshot keeps that moment. Each restore has the failed test's
live objects, random input included, so an experiment that spoils them costs nothing.

Run it with `python examples/debug_failed_test.py` once Ramet is up.
"""

from sample_project import STATS

from ramet import Process, Ramet

PROMPT = "(Pdb) "

TEST = """\
import random, statistics
from stats import median

def test_random_values():
    values = random.sample(range(1_000_000), 4)
    assert median(values) == statistics.median(values)
"""

EXPERIMENTS = {
    "With one value fewer": "p values.pop(), median(values) == statistics.median(values)",
    "As it failed": "p values, median(values) == statistics.median(values)",
}


def read_to_prompt(debugger: Process, offset: int = 0) -> str:
    text = ""
    for chunk in debugger.output(offset):
        text += chunk.text
        if text.endswith(PROMPT):
            return text.removesuffix(PROMPT)
    raise SystemExit(f"pytest has ended, and is in no debugger:\n{text}")


def ask(debugger: Process, command: str) -> str:
    offset = debugger.info().next_offset
    debugger.write_stdin(f"{command}\n")
    return read_to_prompt(debugger, offset).strip()


with Ramet() as client:
    with client.sandbox("python") as job:
        job.write_file("stats.py", STATS)
        job.write_file("test_stats.py", TEST)
        tests = job.spawn("pytest -q --pdb --tb=short")
        print(read_to_prompt(tests))
        moment = job.snapshot("test failed")

    # The job's sandbox is gone. This could be another day.
    try:
        for title, command in EXPERIMENTS.items():
            with client.restore(moment) as copy:
                print(f"{title}: {ask(copy.process(tests.process_id), command)}")
    finally:
        client.delete_snapshot(moment.snapshot_id)
