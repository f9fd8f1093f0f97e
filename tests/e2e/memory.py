"""How much host memory a group of VMMs holds, as the kernel counts it."""

from collections.abc import Iterable
from pathlib import Path

_KIB = 1024


def held_bytes(vmm_pids: Iterable[int]) -> int:
    """The proportional size of the layers that these VMMs map, plus their anonymous memory.

    A page that several of them share counts once; a page that one has copied counts for that one.
    Guest pages that no layer has are anonymous, as is the VMM's own heap, and nothing tells the
    two apart. So subtract a figure taken from as many VMMs without the data in question.
    """
    return sum(_held_in(Path(f"/proc/{pid}/smaps").read_text()) for pid in vmm_pids)


def _held_in(smaps: str) -> int:
    total = 0
    counted_field = ""
    for line in smaps.splitlines():
        first, *rest = line.split()
        if not first.endswith(":"):
            # The Pss of a layer's mapping already includes the pages that were copied on write.
            is_layer = line.removesuffix(" (deleted)").endswith(".layer")
            counted_field = "Pss:" if is_layer else "Anonymous:"
        elif first == counted_field:
            total += int(rest[0]) * _KIB
    return total
