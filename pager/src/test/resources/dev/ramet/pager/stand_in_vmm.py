"""Holds "guest memory" in two regions, as a VMM would, and reads and writes it when told to."""

import ctypes
import hashlib
import mmap
import os
import signal
import sys
from pathlib import Path

PAGE = 4096
MAP_NORESERVE = 0x4000
PR_SET_PTRACER, ANY = 0x59616D61, ctypes.c_long(-1)

# Yama would otherwise let only an ancestor trace this process.
ctypes.CDLL(None).prctl(PR_SET_PTRACER, ANY, 0, 0, 0)
pages = int(sys.argv[1])
low_pages = pages // 2
regions = []


def allocate():
    flags = mmap.MAP_PRIVATE | MAP_NORESERVE
    regions.extend(mmap.mmap(-1, count * PAGE, flags) for count in (low_pages, pages - low_pages))
    return " ".join(str(ctypes.addressof(ctypes.c_char.from_buffer(each))) for each in regions)


def locate(page):
    return (
        (regions[0], page * PAGE) if page < low_pages else (regions[1], (page - low_pages) * PAGE)
    )


def fill(start, end, step, value):
    for page in range(start, end, step):
        region, offset = locate(page)
        region[offset : offset + PAGE] = bytes([value]) * PAGE


def digest():
    total = hashlib.sha256(regions[0])
    total.update(regions[1])
    return total.hexdigest()


def tick():
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.0003, 0.0003)


def close_userfaultfd():
    for link in list(Path("/proc/self/fd").iterdir()):
        if link.is_symlink() and "userfaultfd" in str(link.readlink()):
            os.close(int(link.name))


commands = {each.__name__: each for each in (allocate, fill, digest, tick, close_userfaultfd)}
print(os.getpid(), flush=True)
for line in sys.stdin:
    name, *numbers = line.split()
    print(commands[name](*map(int, numbers)), flush=True)
