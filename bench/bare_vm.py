"""A VMM with Ramet's kernel, root and devices, and none of its services."""

import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from agent_link import AgentLink

_LIMIT_SECONDS = 300


class BareVm(ABC):
    """It runs in a folder of its own, which holds its disk and goes with it."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self.folder = folder
        self._link: AgentLink | None = None
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @abstractmethod
    def save(self, target: Path) -> None:
        """Pauses the guest, and writes its snapshot to a folder."""

    @abstractmethod
    def load(self, saved: Path) -> None:
        """Restores such a snapshot in a VMM that has had no guest, and leaves it paused."""

    @abstractmethod
    def resume(self) -> None: ...

    @abstractmethod
    def copy_disk_ahead(self, target: Path) -> None:
        """Provides, outside the timing, a disk that `save` does not copy."""

    @abstractmethod
    def _dial_agent(self) -> socket.socket: ...

    @property
    def link(self) -> AgentLink:
        self._link = self._link or AgentLink(self._dial_agent())
        return self._link

    def run(self, argv: list[str]) -> bytes:
        return self.link.run(argv)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._hang_up()
        shutil.rmtree(self.folder)

    def _hang_up(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def _log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def _connect(self, name: str) -> socket.socket:
        deadline = time.monotonic() + _LIMIT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            connection = socket.socket(socket.AF_UNIX)
            if connection.connect_ex(str(self.folder / name)) == 0:
                connection.settimeout(_LIMIT_SECONDS)
                return connection
            connection.close()
            time.sleep(0.001)
        self._process.kill()
        raise RuntimeError(f"The VMM does not listen: {self._log()}")


class Hardware(Protocol):
    """Copied from a running sandbox, so that the baselines cannot drift from what they judge.

    `template` is the folder of a snapshot that all its restores map, where the VMM must be told so.
    """

    def boot(self, folder: Path, root: Path, disk_mib: int, template: Path | None) -> BareVm: ...

    def share_disk(self, template: Path, folder: Path) -> None: ...

    def launch(self, folder: Path, template: Path | None) -> BareVm:
        """A VMM that waits for `load`."""
