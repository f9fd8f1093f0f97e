"""hostd dies while it has a VM paused."""

import os
import time

import pytest

from guest import MIB, assert_counting, digest, start_counter, write_random

DATA_MIB = 128


def kill_during_the_copy(stack, layers, earlier, forking):
    """Kills hostd once it starts a layer. Returns its pid, and whether the layer was unfinished."""
    # wait_until backs off, and would miss a copy that takes a tenth of a second.
    while not (started := set(layers.glob("*.layer")) - earlier):
        assert not forking.done(), f"No layer was written for {forking.result()}."
        time.sleep(0.001)
    with started.pop().open("rb") as layer:
        pid = stack.kill("hostd")
        return pid, os.fstat(layer.fileno()).st_blocks * 512 < DATA_MIB * MIB


@pytest.mark.lab
def test_hostd_while_the_parent_is_paused(stack, host, sandbox, background):
    start_counter(sandbox)
    vmm_pid = host.vmm_pid(sandbox.sandbox_id)
    layers = next(host.vm_folder(sandbox.sandbox_id).rglob("*.layer")).parent

    # A layer is written only during the pause. Every round must end well, and the test goes on
    # until one has provably cut a layer short.
    for _ in range(5):
        expected = write_random(sandbox, "/dev/shm/data", DATA_MIB)
        earlier = set(layers.glob("*.layer"))
        forking = background(sandbox.fork)
        old_pid, was_paused = kill_during_the_copy(stack, layers, earlier, forking)
        stack.wait_for_restart("hostd", old_pid)

        with forking.result() as child:
            assert host.vm_ids() == {sandbox.sandbox_id, child.sandbox_id}
            assert host.vmm_pid(sandbox.sandbox_id) == vmm_pid
            for each in (sandbox, child):
                assert_counting(each)
                assert digest(each, "/dev/shm/data") == expected
        if was_paused:
            return
    pytest.fail("Every kill came too late to prove anything.")
