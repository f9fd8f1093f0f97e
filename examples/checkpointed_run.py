"""A harness that crashes, starts over from the top, and repeats none of its steps.

Run it with `python examples/checkpointed_run.py` once Ramet is up.
"""

import uuid

from ramet import Ramet, Run

PLAN = {
    "fetch": "echo fetched | tee -a journal",
    "build": "echo built | tee -a journal",
    "test": "echo tested | tee -a journal; echo 'expected 2.5' >failure.log; exit 1",
    "tidy": "echo tidied | tee -a journal; rm failure.log",
}


def harness(client: Ramet, run_id: str, crash_before: str | None = None) -> Run:
    """It keeps no state: the same run id reattaches, and the same key replays its result."""
    run = client.start_run(template="base", run_id=run_id)
    recorded = {step.key for step in run.steps()}
    for key, command in PLAN.items():
        if key == crash_before:
            break
        result = run.step(key, command, metadata={"why": f"The plan says to {key}."})
        print(f"  {key:<6} exit {result.exit_code}  {'replayed' if key in recorded else 'ran'}")
    return run


def main() -> None:
    run_id = f"example-{uuid.uuid4()}"
    with Ramet() as client:
        print("The harness crashes after two steps")
        harness(client, run_id, crash_before="test")
        print("It starts over")
        run = harness(client, run_id)

        with client.restore(run.finish()) as last:
            print("Each step happened once:", *last.read_file("journal").decode().split())

        for step in run.steps():
            if step.result and step.result.exit_code != 0 and step.snapshot_id:
                with client.restore(step.snapshot_id) as fork:
                    log = fork.read_file("failure.log").decode().strip()
                print(f"A fork from the moment that {step.key!r} failed still has its log: {log}")
        run.delete()


if __name__ == "__main__":
    main()
