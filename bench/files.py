"""A file's upload and download through the SDK, against the guest link alone.

docs/performance.md explains the method.
"""

import filecmp
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from baselines import Floor
from comparison import DISK_MIB, MIB, base_template, conclude, hardware_of, scratch_in_ram
from rounds import medians, rounds_option, take_turns
from servers import running_server

FILE_MIB = 64
# In RAM, so that neither side's disk is timed.
REMOTE = "/dev/shm/file"


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main() -> int:
    rounds = rounds_option(__doc__, 6)
    data = os.urandom(FILE_MIB * MIB)
    with running_server() as server, scratch_in_ram() as scratch:
        sandbox, sent, received = server.client.sandbox(), Path(scratch, "in"), Path(scratch, "out")
        sent.write_bytes(data)
        bare = hardware_of(server.stack, sandbox), base_template(server.stack)
        server.settle()
        with closing(Floor(*bare, DISK_MIB, Path(scratch)).start()) as vm:
            vm.link.write_file(REMOTE, data)
            sandbox.upload(sent, REMOTE)
            ways: dict[str, Callable[[], object]] = {
                "link in": partial(vm.link.write_file, REMOTE, data),
                "write_file": partial(sandbox.write_file, REMOTE, data),
                "upload": partial(sandbox.upload, sent, REMOTE),
                "link out": partial(vm.link.read_file, REMOTE),
                "read_file": partial(sandbox.read_file, REMOTE),
                "download": partial(sandbox.download, REMOTE, received),
            }
            print(f"Moving {FILE_MIB} MiB", flush=True)
            seconds = take_turns({name: partial(timed, way) for name, way in ways.items()}, rounds)
            if vm.link.read_file(REMOTE) != data or not filecmp.cmp(sent, received, shallow=False):
                raise RuntimeError("The file has changed on its way.")

    p50, verdicts = medians(seconds), {}
    for link, names in (
        ("link in", ("write_file", "upload")),
        ("link out", ("read_file", "download")),
    ):
        for name in names:
            speed, ratio = FILE_MIB / p50[name], p50[link] / p50[name]
            text = f"{name}: {speed:.0f} MiB/s, {ratio:.2f}x the link (target: at least 0.7)"
            verdicts[text] = ratio >= 0.7
    return conclude("files", verdicts, {"file_mib": FILE_MIB, "seconds": seconds})


if __name__ == "__main__":
    sys.exit(main())
