"""What the benchmarks have in common: the guests' size and load, and how a verdict is given."""

import json
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bare_firecracker import FirecrackerHardware
from bare_qemu import QemuHardware
from bare_vm import BareVm, Hardware
from host import Host
from ramet import Sandbox
from stack import Stack

MIB = 1 << 20
MEMORY_MIB, DISK_MIB, IN_USE_MIB = 2048, 4096, 1024
WARM_UP_ROUNDS = 3
_RESULTS = Path(__file__).parent / "results"


def write_random(mib: int, at_mib: int = 0) -> list[str]:
    dd = f"dd if=/dev/urandom of=/dev/shm/data bs=1M count={mib} seek={at_mib}"
    return [*dd.split(), "conv=notrunc", "iflag=fullblock", "status=none"]


def run_in_both(sandbox: Sandbox, bare: BareVm, command: list[str]) -> None:
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(bare.run, command)
        sandbox.exec(command, check=True)
        running.result()


def hardware_of(stack: Stack, sandbox: Sandbox) -> Hardware:
    kernel_arguments = sandbox.read_file("/proc/cmdline").decode().strip()
    vmm_pid = Host(stack.home).vmm_pid(sandbox.sandbox_id)
    kind = FirecrackerHardware if sandbox.info().vmm == "firecracker" else QemuHardware
    return kind(vmm_pid, kernel_arguments, stack.home / "images")


def base_template(stack: Stack) -> Path:
    return stack.home / "images" / "templates" / "base"


def scratch_in_ram() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir="/dev/shm", prefix="ramet-bench-")


def conclude(name: str, verdicts: Mapping[str, bool], figures: Mapping[str, object]) -> int:
    """Prints the verdicts, saves the figures, and returns the exit code."""
    for text, met in verdicts.items():
        print(f"{'met   ' if met else 'MISSED'} {text}")
    _RESULTS.mkdir(exist_ok=True)
    saved = {"warm_up_rounds": WARM_UP_ROUNDS, **figures}
    (_RESULTS / f"{name}.json").write_text(json.dumps(saved, indent=2) + "\n")
    return 0 if all(verdicts.values()) else 1
