"""A whole cluster on one machine, for its tests and its benchmark."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
from machines import BRIDGE, Machine
from services import (
    BUCKET,
    CONTROL,
    S3_CREDENTIALS,
    S3_ENDPOINT,
    S3_PORT,
    TEMPORAL_PORT,
    Daemon,
    create_bucket,
    start_s3,
    start_temporal,
)

from netns import ip, leave_the_real_network
from postgres import running_postgres
from ramet import Ramet, Sandbox
from stack import TIME_SCALE, wait_until

_API_PORTS = (7263, 7273)
_LEASE_SECONDS = 10
_LOG_TAIL_LINES = 40


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        inherited = ("PATH", "JAVA_HOME", "RAMET_SERVER", "RAMET_CACHE", "RAMET_VMM")
        self.environment = {name: os.environ[name] for name in inherited if name in os.environ}
        self.environment |= {"HOME": str(folder), **S3_CREDENTIALS}
        self.machines: list[Machine] = []
        self.replicas: dict[int, Daemon] = {}
        self.catalog_url = ""
        self._keys = {
            "bootstrap-key": f"ramet_{secrets.token_hex(24)}",
            "operator-key": secrets.token_hex(24),
            "secrets-key": secrets.token_hex(32),
            "host-token": secrets.token_hex(24),
        }
        for name, key in self._keys.items():
            (folder / name).write_text(key)

    def start_replica(self, number: int) -> None:
        options = {
            "catalog-url": self.catalog_url,
            "temporal-address": f"127.0.0.1:{TEMPORAL_PORT}",
            "temporal-namespace": "ramet",
            "hosts": ",".join(machine.address for machine in self.machines),
            "host-lease": f"{_LEASE_SECONDS}s",
            "host-loss-grace": f"{_LEASE_SECONDS}s",
            "bucket": BUCKET,
            "bucket-endpoint": S3_ENDPOINT,
            "preview-port": _API_PORTS[number] + 3,
            "hostd-token-file": self.folder / "host-token",
            **{f"{name}-file": self.folder / name for name in self._keys if name.endswith("-key")},
        }
        command = [self.environment["RAMET_SERVER"], "api", f"--server.address={CONTROL}"]
        command += [f"--server.port={_API_PORTS[number]}"]
        command += [f"--ramet.{name}={value}" for name, value in options.items()]
        self.replicas[number] = Daemon(self.folder / f"api{number}.log", command, self.environment)

    def kill_replicas(self) -> None:
        while self.replicas:
            self.replicas.popitem()[1].kill()

    def client(self, replica: int = 0) -> Ramet:
        key = self._keys["bootstrap-key"]
        return Ramet(_url(replica), api_key=key, retry_timeout=120 * TIME_SCALE)

    def operate(self, method: str, path: str, replica: int = 0) -> Any:
        """Calls a route under /v1/admin."""
        headers = {"Authorization": f"Bearer {self._keys['operator-key']}"}
        url = f"{_url(replica)}/v1/admin/{path}"
        reply = httpx.request(method, url, headers=headers, timeout=120 * TIME_SCALE)
        if not reply.is_success:
            raise RuntimeError(f"{method} {path}: {reply.text}")
        return reply.json() if reply.content else None

    def hosts(self, replica: int = 0) -> dict[str, dict[str, Any]]:
        return {host["host_id"]: host for host in self.operate("GET", "hosts", replica)["hosts"]}

    def machine_of(self, sandbox: Sandbox) -> Machine:
        address = self.hosts()[host_of(sandbox)]["address"]
        return next(machine for machine in self.machines if machine.address == address)

    def wait_for_state(self, host_id: str, state: str) -> None:
        """As every replica sees it."""
        wait_until(
            lambda: all(self.hosts(each)[host_id]["state"] == state for each in self.replicas),
            f"{host_id} to be {state}",
        )

    def wait_until_whole(self) -> None:
        """Returns once every replica is ready, and would place on every machine."""
        addresses = sorted(machine.address for machine in self.machines)

        def sees_all(replica: int) -> bool:
            self.replicas[replica].require_alive()
            for machine in self.machines:
                machine.require_alive()
            try:
                if not httpx.get(f"{_url(replica)}/readyz").is_success:
                    return False
            except httpx.TransportError:
                return False
            hosts = self.hosts(replica).values()
            return (
                sorted(each["address"] for each in hosts if each["state"] == "ready") == addresses
            )

        wait_until(lambda: all(map(sees_all, self.replicas)), "the whole cluster", timeout=300)

    @contextmanager
    def draining(self, host_id: str) -> Iterator[None]:
        self.operate("PUT", f"hosts/{host_id}/drain")
        try:
            yield
        finally:
            self.operate("DELETE", f"hosts/{host_id}/drain")

    @contextmanager
    def s3_outage(self) -> Iterator[None]:
        rule = f"type filter hook input priority 0; tcp dport {S3_PORT} reject with tcp reset;"
        subprocess.run(["nft", f"table inet outage {{ chain input {{ {rule} }}; }}"], check=True)
        try:
            yield
        finally:
            subprocess.run(["nft", "delete table inet outage"], check=True)

    def log_tails(self) -> str:
        parts = []
        for log in sorted([*self.folder.glob("api*.log"), *self.folder.glob("host*.log")]):
            lines = log.read_text(errors="replace").splitlines()
            lines = [line for line in lines if not line.startswith("\t")]
            parts += [f"==> {log.name} <==", *lines[-_LOG_TAIL_LINES:]]
        return "\n".join(parts)


def host_of(sandbox: Sandbox) -> str:
    host_id = sandbox.info().host_id
    if host_id is None:
        raise LookupError(f"{sandbox} names no host.")
    return host_id


def _url(replica: int) -> str:
    return f"http://{CONTROL}:{_API_PORTS[replica]}"


@contextmanager
def running_cluster(hosts: int, replicas: int, host_options: Sequence[str]) -> Iterator[Cluster]:
    """This process leaves the real network first, so the guest images must be built already."""
    leave_the_real_network()
    ip(f"link add {BRIDGE} address 02:00:00:00:00:01 type bridge")
    ip(f"address add {CONTROL}/24 dev {BRIDGE}", f"link set {BRIDGE} up")
    folder = Path(tempfile.mkdtemp(prefix="ramet-cluster-")).resolve()
    cluster = Cluster(folder)
    with ExitStack() as undo:
        s3 = start_s3(folder, cluster.environment)
        undo.callback(s3.kill)
        undo.callback(start_temporal(folder, cluster.environment).kill)
        cluster.catalog_url = undo.enter_context(running_postgres(folder / "postgres"))
        for number in range(1, hosts + 1):
            machine = Machine(number, folder, cluster.environment, host_options)
            undo.callback(machine.close)
            cluster.machines.append(machine)
            machine.start()
        undo.callback(cluster.kill_replicas)
        try:
            create_bucket(s3)
            for number in range(replicas):
                cluster.start_replica(number)
            cluster.wait_until_whole()
            yield cluster
        except BaseException:
            print(cluster.log_tails(), file=sys.stderr)
            raise
    # After a failure it stays, with the logs.
    shutil.rmtree(folder)
