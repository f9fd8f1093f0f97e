"""A checkpointed run has each step's effect once, whatever happens to its harness or its VM."""

import os

import pytest

from durable import WAIT, let_go, live_ids, wait_until_held
from guest import MIB, sh
from ramet import CommandFailed, Conflict, NotFound, SnapshotNotFound, Step
from stack import wait_until


def note(word):
    return f"echo {word} | tee -a log"


def test_restarted_harness_replays_and_rebuilds_its_context(stack, client, sandbox):
    sandbox.write_file("log", "source\n")
    files = {"large": os.urandom(MIB), "small": "é"}
    run = client.start_run(sandbox, run_id="agent-1")
    first = run.step("one", f"{note('one')}; cat large", files, {"thought": ["a", {"b": None}]})
    assert first.stdout_bytes == b"one\n" + files["large"]
    assert sandbox.read_file("log") == b"source\n"
    sandbox.destroy()

    with stack.client() as restarted:
        again = restarted.start_run(sandbox.sandbox_id, run_id="agent-1")
        [record] = again.steps()
        assert (record.key, record.result) == ("one", first)
        assert record.metadata == {"thought": ["a", {"b": None}]}
        assert again.step("one", record.command, files, record.metadata) == first
        for changed in (("true", files), (record.command, {**files, "small": "e"})):
            with pytest.raises(Conflict):
                again.step("one", *changed, record.metadata)
        again.step("two", note("two"))

    last = run.finish()
    assert run.finish() == last
    assert (run.info().state, run.info().step_count, live_ids(client)) == ("finished", 2, set())
    assert client.restore(last).read_file("log") == b"source\none\ntwo\n"
    assert run.step("two", note("two")).stdout == "two\n"
    with pytest.raises(Conflict):
        run.step("three", "true")


def test_step_takes_the_options_of_exec_and_a_failed_one_can_be_forked(client):
    run = client.start_run(env={"A": "a"})
    options = {"cwd": "/tmp", "env": {"B": "b"}, "user": "user", "stdin": "c"}
    assert run.step("options", "echo $PWD $A $B $(id -un) $(cat)", **options).stdout.split() == [
        *("/tmp", "a", "b", "user", "c")
    ]
    assert run.step("slow", ["sleep", "600"], timeout=0.2).exit_code == 124
    with pytest.raises(CommandFailed, match="exited with 3"):
        run.step("fails", "echo evidence >/dev/shm/clue; exit 3", check=True)
    run.step("tidies", "rm /dev/shm/clue", check=True)

    failed = run.steps()[2]

    assert client.restore(failed.snapshot_id).read_file("/dev/shm/clue") == b"evidence\n"


@pytest.mark.parametrize(
    ("checkpoint_every", "attempts"),
    [pytest.param(1, [1, 1, 1, 2, 1], marks=pytest.mark.lab), (2, [1, 1, 2, 2, 1])],
)
def test_lost_vm_repeats_no_effect(client, host, background, checkpoint_every, attempts):
    run = client.start_run(checkpoint_every=checkpoint_every)
    for word in ("a", "b", "c"):
        run.step(word, note(word))
    stepping = background(run.step, "d", f"{note('d')}; {WAIT}")
    sandbox = run.sandbox()
    wait_until_held(sandbox)

    host.kill_vmm(sandbox.sandbox_id)

    wait_until(lambda: run.steps()[3].attempts == 2 or stepping.done(), "the second attempt")
    let_go(sandbox)
    assert stepping.result().stdout == "d\n"
    assert run.step("e", "cat log").stdout.split() == ["a", "b", "c", "d"]
    assert [step.attempts for step in run.steps()] == attempts
    assert (run.info().recoveries, run.info().sandbox_id) == (1, sandbox.sandbox_id)


def test_vm_lost_between_steps_or_before_the_checkpoint(stack, client, host, background):
    run = client.start_run()
    sandbox_id = run.info().sandbox_id
    host.kill_vmm(sandbox_id)
    run.step("a", note("a"))

    with stack.holding("step_executed") as hold:
        stepping = background(run.step, "b", note("b"))
        hold.wait()
        host.kill_vmm(sandbox_id)

    assert stepping.result().exit_code == 0
    assert sh(run.sandbox(), "cat log").split() == ["a", "b"]
    assert run.info().recoveries == 2


def test_submitted_steps_run_in_order_and_old_checkpoints_go(client, host):
    run = client.start_run(keep_checkpoints=2)
    words = [f"w{number}" for number in range(6)]
    steps = [Step(word, note(word)) for word in words]
    run.step(words[0], note(words[0]))
    oldest = run.steps()[0].snapshot_id

    run.submit(steps[:4])
    run.submit(steps)
    last = run.finish()

    records = run.steps()
    assert [each.result.stdout.strip() for each in records] == words
    # The checkpoint that `finish` takes is the other of the two.
    kept = [records[-1].snapshot_id, last.snapshot_id]
    assert [each.snapshot_id for each in records[:-1]] == [None] * 5
    wait_until(lambda: [each.snapshot_id for each in client.snapshots()] == kept, "retention")
    with pytest.raises(SnapshotNotFound):
        client.restore(oldest)
    with client.restore(last) as restored:
        assert sh(restored, "cat log").split() == words

    run.delete()
    assert (client.snapshots(), host.snapshot_ids()) == ([], set())
    with pytest.raises(NotFound):
        client.run(run.run_id)


def test_cancel_ends_the_steps_and_leaves_nothing(client, host, background):
    run = client.start_run()
    run.step("done", "true")
    stepping = background(run.step, "running", WAIT)
    wait_until_held(run.sandbox())
    run.submit([Step("queued", "true")])

    run.cancel()

    with pytest.raises(Conflict):
        stepping.result()
    with pytest.raises(Conflict):
        run.finish()
    assert [step.state for step in run.steps()] == ["done", "cancelled", "cancelled"]
    assert (run.info().state, live_ids(client), client.snapshots()) == ("cancelled", set(), [])
    assert (host.vm_ids(), host.snapshot_ids()) == (set(), set())


def test_cancel_in_the_middle_of_a_checkpoint(stack, client, host, rest):
    run = client.start_run()
    with stack.holding("save_stored") as hold:
        run.submit([Step("one", "true")])
        hold.wait()
        rest.post(f"/v1/runs/{run.run_id}/cancel?wait=0").raise_for_status()
    run.cancel()
    assert (live_ids(client), client.snapshots(), host.vm_ids()) == (set(), [], set())
    wait_until(lambda: not host.snapshot_ids(), "the host to drop the checkpoint")
