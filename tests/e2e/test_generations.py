"""A parent, its child and its grandchild hold the same memory, and hold it once."""

import re

import pytest

from guest import MIB, digest, sh, write_random
from memory import held_bytes

pytestmark = pytest.mark.lab

# The first 3 GiB lie below the 32-bit devices, in the guest's zone DMA32. The rest lies above
# 4 GiB, in its zone Normal.
TWO_REGIONS = {"vcpus": 2, "memory_mib": 3584}
PAGE_BYTES = 4096


def test_three_generations_hold_a_file_once(sandbox, host):
    file_bytes = 64 * MIB
    expected = write_random(sandbox, "/dev/shm/file", file_bytes // MIB)
    child = sandbox.fork()
    family = [sandbox, child, child.fork()]

    def held():
        return [held_bytes([host.vmm_pid(each.sandbox_id)]) for each in family]

    # So that running the program is not counted as reading the file.
    for each in family:
        digest(each, "/bin/sh")
    assert digest(sandbox, "/dev/shm/file") == expected
    before = held()
    assert [digest(each, "/dev/shm/file") for each in family[1:]] == [expected] * 2
    gained = [(now - then) / file_bytes for now, then in zip(held(), before, strict=True)]

    # The parent alone had the file mapped. Now each has a third of it.
    assert gained == pytest.approx([-2 / 3, 1 / 3, 1 / 3], abs=0.15)
    assert sum(gained) < 0.25


def zone_bytes(sandbox, zone, counter):
    """The sum of the matching counters of one of the guest's memory zones."""
    sections = sh(sandbox, ["cat", "/proc/zoneinfo"]).split("Node 0, zone")[1:]
    [section] = (text for text in sections if text.split()[0] == zone)
    return PAGE_BYTES * sum(map(int, re.findall(rf"\b{counter} +(\d+)", section)))


def write_into_zone(sandbox, zone):
    before = zone_bytes(sandbox, zone, "nr_zone_(?:in)?active_anon")
    written = write_random(sandbox, f"/dev/shm/{zone}", 16)
    landed = zone_bytes(sandbox, zone, "nr_zone_(?:in)?active_anon") - before
    assert landed >= 12 * MIB, f"The file is not in {zone}, which proves nothing."
    return written


def test_guest_above_3_gib_keeps_both_regions(client):
    def digests(sandbox):
        return [digest(sandbox, f"/dev/shm/{zone}") for zone in ("Normal", "DMA32")]

    parent = client.sandbox(**TWO_REGIONS)
    # The guest takes low memory only once high memory is used up.
    high = write_into_zone(parent, "Normal")
    sh(parent, f"fallocate -l {zone_bytes(parent, 'Normal', 'nr_free_pages')} /dev/shm/ballast")
    original = [high, write_into_zone(parent, "DMA32")]

    child = parent.fork()
    assert digests(child) == original
    # In place, so that the grandchild has pages of both its ancestors in both regions.
    for zone in ("Normal", "DMA32"):
        sh(child, f"dd if=/dev/urandom of=/dev/shm/{zone} bs=1M count=8 conv=notrunc")
    changed = digests(child)
    assert set(changed).isdisjoint(original)

    grandchild = child.fork()
    assert [digests(each) for each in (parent, child, grandchild)] == [original, changed, changed]
