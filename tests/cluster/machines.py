"""One host of a test cluster: a hostd with a network namespace and a state directory of its own."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from services import BUCKET, S3_ENDPOINT, SUBNET, Daemon, is_listening

from host import Host
from netns import Namespace, ip

BRIDGE = "cluster"
PORT = 7264
_IMAGES = Path(__file__).resolve().parents[2] / ".tools" / "images"


def process_state(pid: int) -> str | None:
    """T is stopped, and None is gone."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    return None


class Machine:
    def __init__(
        self, number: int, folder: Path, environment: Mapping[str, str], options: Sequence[str]
    ) -> None:
        self.address = f"{SUBNET}.{10 + number}:{PORT}"
        self._link = f"host{number}"
        self._home = folder / self._link
        self.log = self._home.with_suffix(".log")
        self._state = self._home / "host"
        self._environment = environment
        self._options = [*options, "--token-file", str(folder / "host-token")]
        self._hostd: Daemon | None = None
        self._namespace = Namespace()
        ip(
            f"link add {self._link} type veth peer name eth0 netns {self._namespace.thread_id}",
            f"link set {self._link} master {BRIDGE} up",
        )
        own = f"address add {SUBNET}.{10 + number}/24 dev eth0"
        self._namespace.call(lambda: ip(own, "link set eth0 up"))

    @property
    def inside(self) -> Host:
        return Host(self._home)

    def start(self) -> None:
        command = [self._environment["RAMET_SERVER"], "hostd", "serve", "--leased", *self._options]
        command += ["--listen", self.address, "--state-dir", str(self._state)]
        command += ["--images", str(_IMAGES), "--bucket", BUCKET, "--bucket-endpoint", S3_ENDPOINT]
        self._hostd = self._namespace.call(lambda: Daemon(self.log, command, self._environment))

    def require_alive(self) -> None:
        if self._hostd:
            self._hostd.require_alive()

    def is_listening(self) -> bool:
        self.require_alive()
        return is_listening(self.address.partition(":")[0], PORT)

    def kill_hostd(self) -> None:
        if self._hostd:
            self._hostd.kill()
            self._hostd = None

    def partition(self) -> None:
        """Its packets vanish, in both directions."""
        ip(f"link set {self._link} nomaster")

    def heal(self) -> None:
        ip(f"link set {self._link} master {BRIDGE}")

    def kill_and_wipe(self) -> None:
        """Ends hostd and every VM, and deletes all that they stored."""
        self.kill_hostd()
        if self._state.exists():
            command = [self._environment["RAMET_SERVER"], "hostd", "teardown"]
            command += ["--state-dir", str(self._state)]
            self._namespace.call(lambda: subprocess.run(command, env=self._environment, check=True))
            shutil.rmtree(self._home)

    def close(self) -> None:
        self.kill_and_wipe()
        self._namespace.close()
