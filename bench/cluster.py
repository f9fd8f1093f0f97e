"""What a first command on another host fetches, and what placement costs as a cluster grows.

docs/performance.md explains the method.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from testbed import Cluster, host_of, running_cluster

from comparison import MIB, conclude, scratch_in_ram, write_random
from jvm import java_command

MEMORY_MIB, IN_USE_MIB = 1024, 768
SMALL, LARGE = 10, 1000


def traffic(cluster: Cluster, host_id: str, direction: str) -> int:
    hosts = cluster.operate("GET", "bucket")["hosts"]
    return next(int(host[f"{direction}_bytes"]) for host in hosts if host["host_id"] == host_id)


def measure_first_command() -> dict[str, float]:
    options = ["--memory-budget-mib=4096", "--warm-pool=0", "--spare-vmms=0"]
    with running_cluster(2, 1, options) as cluster, cluster.client() as client:
        sandbox = client.sandbox(memory_mib=MEMORY_MIB)
        sandbox.exec("mount -o remount,size=90% /dev/shm", check=True)
        sandbox.exec(write_random(IN_USE_MIB), check=True)
        origin = host_of(sandbox)
        sandbox.pause()
        stored = traffic(cluster, origin, "uploaded")
        with cluster.draining(origin):
            cluster.wait_for_state(origin, "drained")
            start = time.perf_counter()
            sandbox.resume()
            size = sandbox.exec(["stat", "-c", "%s", "/dev/shm/data"], check=True).stdout
            seconds = time.perf_counter() - start
            if host_of(sandbox) == origin or int(size) != IN_USE_MIB * MIB:
                raise RuntimeError("The sandbox is not whole on the other host.")
            fetched = traffic(cluster, host_of(sandbox), "fetched")
    return {"stored_bytes": stored, "fetched_bytes": fetched, "seconds": seconds}


def measure_placement() -> dict[str, float]:
    """The median seconds, by the number of hosts and the kind of request."""
    with scratch_in_ram() as scratch:
        command = java_command("dev.ramet.bench.PlacementCost", scratch, with_api=True)
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    samples = defaultdict(list)
    for line in printed.splitlines():
        request, _, seconds = line.rpartition(" ")
        samples[request].append(float(seconds))
    return {request: median(seconds) for request, seconds in samples.items()}


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("Placing on simulated hosts", flush=True)
    placement = measure_placement()
    print("Moving a sandbox between two real hosts", flush=True)
    first = measure_first_command()

    share = first["fetched_bytes"] / first["stored_bytes"]
    fetched = f"{first['fetched_bytes'] / MIB:.1f} of {first['stored_bytes'] / MIB:.0f} MiB"
    text = f"first command on another host: {fetched}, {share:.1%}, after {first['seconds']:.1f} s"
    verdicts = {f"{text} (target: under 15%)": share < 0.15}
    for request in ("create", "fork"):
        small, large = placement[f"{SMALL} {request}"], placement[f"{LARGE} {request}"]
        text = f"placing a {request}, simulated hosts: {large * 1e6:.0f} µs with {LARGE} hosts"
        text += f", {small * 1e6:.0f} µs with {SMALL}, {large / small:.2f}x (target: within 2)"
        verdicts[text] = large <= 2 * small
    return conclude("cluster", verdicts, {"first_command": first, "simulated_placement": placement})


if __name__ == "__main__":
    sys.exit(main())
