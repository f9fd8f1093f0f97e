"""kill -9 of any one process loses at most the sandbox that the process was."""

import pytest

from guest import DROP_CACHES, assert_counting, sh, start_counter, wait_for_file, write_random
from ramet import SandboxFailed
from stack import wait_until

# Each file is different, and is on the disk before its number is printed.
WRITER = """
for number in $(seq 4000); do
    [ -e /dev/shm/stop ] && exit 0
    { echo $number; cat /dev/shm/seed; } | dd of=file$number bs=64k conv=fsync status=none || exit 1
    echo $number
done
exit 2
"""
VERIFIER = """
for number in $(seq $COUNT); do
    { echo $number; cat /dev/shm/seed; } | cmp - file$number || exit 1
done
"""


@pytest.mark.lab
def test_hostd_while_the_guest_writes_to_disk(stack, host, sandbox, background):
    sh(sandbox, "head -c 65536 /dev/urandom >/dev/shm/seed")
    # A child has layers and sealed overlays of its own for the new hostd to adopt.
    inherited = write_random(sandbox, "inherited", 1)
    writer = sandbox.fork()
    vmm_pids = [host.vmm_pid(each.sandbox_id) for each in (sandbox, writer)]
    chunks = []
    writing = background(writer.exec, WRITER, on_output=chunks.append)

    def written():
        return sum(chunk.data.count(b"\n") for chunk in list(chunks))

    wait_until(lambda: written() >= 5 or writing.done(), "the first files")
    stack.wait_for_restart("hostd", stack.kill("hostd"))
    count = int(sh(writer, "ls | grep -c ^file"))
    wait_until(lambda: written() >= count + 5 or writing.done(), "files after the restart")
    writer.write_file("/dev/shm/stop", "")

    result = writing.result()
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.split() == [str(number + 1) for number in range(written())]
    assert [host.vmm_pid(each.sandbox_id) for each in (sandbox, writer)] == vmm_pids
    assert "I/O error" not in sh(writer, "dmesg")
    for each in (writer, writer.fork()):
        sh(each, DROP_CACHES)
        sh(each, VERIFIER, env={"COUNT": str(written())})
        assert sh(each, "md5sum inherited").startswith(inherited)


@pytest.mark.parametrize("service", ["api", "temporal"])
def test_control_plane_during_a_fork_and_a_command(stack, host, client, background, service):
    parent = client.sandbox()
    command = "mkfifo go; echo before; echo run >>runs; read _ <go; echo after; exit 5"
    running = background(parent.exec, command)
    wait_for_file(parent, "runs")
    forking = background(parent.fork, 6)
    wait_until(lambda: len(host.vm_ids()) > 1 or forking.done(), "the first child")

    old_pid = stack.kill(service)
    assert not forking.done(), "The kill came too late to prove anything."
    stack.wait_for_restart(service, old_pid)

    children = {child.sandbox_id for child in forking.result()}
    assert len(children) == 6
    assert {each.sandbox_id for each in client.list(parent_id=parent.sandbox_id)} == children
    assert host.vm_ids() == {parent.sandbox_id, *children}
    assert {sh(child, "uname -n") for child in forking.result()} == children

    sh(parent, "echo >go")
    assert (running.result().stdout, running.result().exit_code) == ("before\nafter\n", 5)
    assert parent.read_file("runs") == b"run\n"


@pytest.mark.lab
def test_one_vmm(client, host, sandbox, background):
    start_counter(sandbox)
    child = sandbox.fork()
    running = background(sandbox.exec, "touch started; sleep 600")
    wait_for_file(sandbox, "started")

    host.kill_vmm(sandbox.sandbox_id)

    with pytest.raises(SandboxFailed):
        running.result()
    wait_until(lambda: sandbox.info().state == "failed", "the sandbox to read as failed")
    reason = sandbox.info().reason
    assert reason
    assert [each.sandbox_id for each in client.list(state="failed")] == [sandbox.sandbox_id]
    for call in (sandbox.fork, lambda: sandbox.exec("true")):
        with pytest.raises(SandboxFailed) as caught:
            call()
        assert reason in str(caught.value)
    sandbox.destroy()
    assert host.vm_ids() == {child.sandbox_id}
    assert_counting(child)
