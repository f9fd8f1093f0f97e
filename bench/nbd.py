"""Reads over NBD from the block store's sealed chunks, against qemu-nbd on qcow2.

docs/performance.md explains the method.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from comparison import MIB, WARM_UP_ROUNDS, conclude
from jvm import java_command
from stack import wait_until

TEMPLATE_ROOT = Path(__file__).parent.parent / ".tools/images/templates/base/root.ext4"
RANDOM_MIB = 256
TARGET = 0.8
SERVERS = ("qemu-nbd", "ramet")


@dataclass(frozen=True)
class Load:
    """`random_reads` of 4 KiB each, or if there are none, the whole disk in order by MiB."""

    name: str
    depth: int
    random_reads: int = 0

    @property
    def request_bytes(self) -> int:
        return 4096 if self.random_reads else MIB


LOADS = (
    Load("sequential, depth 1", 1),
    Load("sequential, depth 16", 16),
    Load("random, depth 1", 1, random_reads=15_000),
    Load("random, depth 16", 16, random_reads=30_000),
)
# Each follows a reopening of the store. There are few random reads, so that few chunks repeat.
FIRST_LOADS = (
    Load("first sequential, depth 1", 1),
    Load("first random, depth 1", 1, random_reads=2_000),
)


def uri(scratch: Path, server: str) -> str:
    return f"nbd+unix:///?socket={scratch / server}.sock"


def write_image(root: Path, image: Path) -> None:
    shutil.copyfile(root, image)
    with image.open("ab") as file:
        file.write(bytes(-image.stat().st_size % MIB))
        for _ in range(RANDOM_MIB):
            file.write(os.urandom(MIB))


@contextmanager
def running_qemu_nbd(image: Path, scratch: Path, aio: str) -> Iterator[None]:
    qcow2, socket, pid = (scratch / f"qemu-nbd.{suffix}" for suffix in ("qcow2", "sock", "pid"))
    subprocess.run(["qemu-img", "convert", "-f", "raw", "-O", "qcow2", image, qcow2], check=True)
    options = f"--format=qcow2 --cache=writeback --aio={aio} --persistent".split()
    with subprocess.Popen(["qemu-nbd", *options, "-k", socket, "--pid-file", pid, qcow2]) as server:
        try:
            # It writes that file once it listens.
            wait_until(lambda: pid.exists() or server.poll() is not None, "qemu-nbd to listen")
            yield
        finally:
            server.terminate()


@contextmanager
def running_store(image: Path, scratch: Path) -> Iterator[Callable[[], None]]:
    """Yields a function that reopens the store."""
    paths = (image, scratch / "store", scratch / "ramet.sock")
    command = java_command("dev.ramet.bench.NbdExport", *paths)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def wait_for_socket() -> None:
            assert server.stdout
            if server.stdout.readline() != b"ready\n":
                raise RuntimeError("The block store did not start: see above.")

        def reopen() -> None:
            assert server.stdin
            server.stdin.write(b"\n")
            server.stdin.flush()
            wait_for_socket()

        try:
            wait_for_socket()
            yield reopen
        finally:
            server.terminate()


def time_load(load: Load, address: str, seed: int, scratch: Path) -> float:
    """The run's time over its requests, in microseconds."""
    report = scratch / "fio.json"
    options = f"--name=read --ioengine=nbd --iodepth={load.depth} --bs={load.request_bytes}"
    if load.random_reads:
        options += f" --rw=randread --norandommap --randrepeat=0 --randseed={seed}"
        options += f" --number_ios={load.random_reads}"
    else:
        options += " --rw=read"
    output = ["--output-format=json", f"--output={report}"]
    subprocess.run(["fio", *options.split(), f"--uri={address}", *output], check=True)
    text = report.read_text()
    # The engine logs its connection ahead of the report.
    reads = json.loads(text[text.index("{") :])["jobs"][0]["read"]
    return 1e6 / float(reads["iops"])


def measure(
    loads: tuple[Load, ...], rounds: int, scratch: Path, before_each: Callable[[], None]
) -> dict[str, dict[str, list[float]]]:
    """Microseconds a request for each load and server in each round, the warm-up rounds first."""
    times: dict[str, dict[str, list[float]]] = {
        load.name: {server: [] for server in SERVERS} for load in loads
    }
    for number in range(WARM_UP_ROUNDS + rounds):
        for index, load in enumerate(loads):
            before_each()
            seed = 1 + number * len(loads) + index
            for server in SERVERS if number % 2 else reversed(SERVERS):
                times[load.name][server].append(
                    time_load(load, uri(scratch, server), seed, scratch)
                )
        pairs = (" / ".join(f"{each[name][-1]:.0f}" for name in SERVERS) for each in times.values())
        print(f"  {'   '.join(pairs)}{'  (warm-up)' * (number < WARM_UP_ROUNDS)}", flush=True)
    return times


def report(load: Load, times: dict[str, list[float]]) -> float:
    """Prints a row for each server, and returns the store's speed over qemu-nbd's."""
    median = {}
    for server, samples in times.items():
        cuts = statistics.quantiles(samples[WARM_UP_ROUNDS:], n=20, method="inclusive")
        median[server] = cuts[9]
        speed = load.request_bytes / MIB / cuts[9] * 1e6
        print(f"{load.name:28}{server:9}{cuts[9]:7.1f} µs{cuts[18]:7.1f} µs{speed:7.0f} MiB/s")
    return median["qemu-nbd"] / median["ramet"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8, help="measured rounds (default 8)")
    parser.add_argument(
        "--root", type=Path, default=TEMPLATE_ROOT, help="a raw image (default: the base template)"
    )
    parser.add_argument(
        "--aio", choices=("threads", "io_uring"), default="threads", help="qemu-nbd's I/O engine"
    )
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")
    if not options.root.is_file():
        parser.error(f"{options.root} is not a file")

    with tempfile.TemporaryDirectory(prefix="ramet-bench-") as folder:
        scratch = Path(folder)
        image = scratch / "image.raw"
        write_image(options.root, image)
        image_mib = image.stat().st_size // MIB
        with running_qemu_nbd(image, scratch, options.aio), running_store(image, scratch) as reopen:
            for server in SERVERS:
                compare = ["qemu-img", "compare", "-f", "raw", "-F", "raw", str(image)]
                subprocess.run([*compare, uri(scratch, server)], check=True)
            # Or the kernel would write the qcow2 file back during the rounds.
            image.unlink()
            subprocess.run(["sync", scratch / "qemu-nbd.qcow2"], check=True)
            print(f"Reading {image_mib} MiB, in µs a request: {' / '.join(SERVERS)}", flush=True)
            times = measure(LOADS, options.rounds, scratch, lambda: None)
            print("Reading chunks for the first time since the store was opened", flush=True)
            times |= measure(FIRST_LOADS, options.rounds, scratch, reopen)

    print(f"\n{'':37}{'p50':>10}{'p95':>10}{'at p50':>13}")
    ratios = {load.name: report(load, times[load.name]) for load in LOADS + FIRST_LOADS}
    print()
    texts = {name: f"{name}: {ratio:.2f}x qemu-nbd" for name, ratio in ratios.items()}
    for load in FIRST_LOADS:
        print(f"       {texts[load.name]} (each chunk is hashed, once)")
    verdicts = {
        f"{texts[load.name]} (target: at least {TARGET})": ratios[load.name] >= TARGET
        for load in LOADS
    }
    figures = {"aio": options.aio, "image_mib": image_mib, "microseconds": times, "ratios": ratios}
    return conclude("nbd", verdicts, figures)


if __name__ == "__main__":
    sys.exit(main())
