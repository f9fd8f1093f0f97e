"""A file in a guest's RAM and one on its disk, to which each write adds the same line."""

from collections.abc import Iterator, Sequence

from ramet import Sandbox
from soak import oracles

# Only builtins, since starting a process is most of an emulated guest's work.
NONCE = "read nonce </proc/sys/kernel/random/uuid"
CREATE = ": >>/dev/shm/ledger; : >>ledger"
# A direct read goes to the virtual disk, past the guest's cache.
_READ = "cat /dev/shm/ledger && echo -- && dd if=ledger bs=1M iflag=direct status=none"


def append(line: str) -> str:
    """A command that also prints the line. It does not sync."""
    return f'line="{line}"; echo $line >>/dev/shm/ledger && echo $line >>ledger && echo $line'


def read(sandbox: Sandbox) -> tuple[list[str], list[str]]:
    in_memory, _, on_disk = sandbox.exec(_READ, check=True).stdout.partition("--\n")
    return in_memory.splitlines(), on_disk.splitlines()


def check(sandbox: Sandbox, expected: Sequence[str]) -> Iterator[str]:
    in_memory, on_disk = read(sandbox)
    yield from oracles.ledger(f"in the RAM of {sandbox.sandbox_id}", expected, in_memory)
    yield from oracles.ledger(f"on the disk of {sandbox.sandbox_id}", expected, on_disk)
