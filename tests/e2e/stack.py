"""A whole Ramet server in a temporary RAMET_HOME, for the real-VM tests and the benchmarks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import httpx
from dotenv import dotenv_values

from netns import leave_the_real_network
from ramet import AsyncRamet, Ramet

_T = TypeVar("_T")

SERVICES = ("api", "hostd", "temporal")
# Multiplies every limit on waiting, for a slow machine such as the emulated host.
TIME_SCALE = float(os.environ.get("RAMET_TEST_TIME_SCALE") or 1)
_COMMAND_TIMEOUT_SECONDS = 1200 * TIME_SCALE
_READY_TIMEOUT_SECONDS = round(600 * TIME_SCALE)
_RETRY_TIMEOUT_SECONDS = 120 * TIME_SCALE
_LOG_TAIL_LINES = 40


def wait_until(condition: Callable[[], _T | None], what: str, timeout: float = 120) -> _T:
    """Returns the first true value of `condition`."""
    timeout *= TIME_SCALE
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout:g} s for {what}.")
        time.sleep(pause)
        pause = min(pause * 1.1, 0.25)
    return value


class Hold:
    """An armed phase of Phase.java. The first thread to reach it waits, for up to a minute."""

    def __init__(self, armed: Path) -> None:
        self._armed = armed
        self._reached = armed.with_suffix(".reached")
        armed.touch()

    def is_reached(self) -> bool:
        return self._reached.exists()

    def wait(self) -> None:
        wait_until(self.is_reached, f"the phase {self._armed.name}")

    def release(self) -> None:
        self._armed.unlink(missing_ok=True)
        self._reached.unlink(missing_ok=True)


class Stack:
    """Runs `ramet-server` on one RAMET_HOME."""

    def __init__(self, server: str, home: Path, settings: Mapping[str, str]) -> None:
        self.home = home
        self._server = server
        # The caller's own server must not be reached by mistake.
        inherited = {k: v for k, v in os.environ.items() if k not in ("RAMET_URL", "RAMET_API_KEY")}
        self.environment = {**inherited, **settings, "RAMET_HOME": str(home), "RAMET_PORT": "0"}
        self.environment["RAMET_READY_TIMEOUT_SECONDS"] = str(_READY_TIMEOUT_SECONDS)
        self._phases = home / "phases"
        self._phases.mkdir(exist_ok=True)
        self.environment["RAMET_PHASE_DIR"] = str(self._phases)

    def run(self, subcommand: str) -> str:
        """Returns what `ramet-server SUBCOMMAND` printed, or raises with it."""
        # Not a pipe: its reader would wait for any background process that inherits it.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            exit_code = subprocess.call(
                [self._server, subcommand],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=_COMMAND_TIMEOUT_SECONDS,
            )
            output.seek(0)
            printed = output.read()
        if exit_code != 0:
            raise RuntimeError(f"`ramet-server {subcommand}` exited with {exit_code}:\n{printed}")
        return printed

    @property
    def url(self) -> str:
        return self._client_setting("RAMET_URL")

    @property
    def api_key(self) -> str:
        return self._client_setting("RAMET_API_KEY")

    @property
    def preview_port(self) -> int:
        return int((self.home / "run" / "preview.port").read_text())

    @property
    def temporal_address(self) -> str:
        return (self.home / "run" / "temporal.address").read_text().strip()

    def client(self, retry_timeout: float = _RETRY_TIMEOUT_SECONDS) -> Ramet:
        return Ramet(self.url, api_key=self.api_key, retry_timeout=retry_timeout)

    def async_client(self) -> AsyncRamet:
        return AsyncRamet(self.url, api_key=self.api_key, retry_timeout=_RETRY_TIMEOUT_SECONDS)

    def rest(self) -> httpx.Client:
        """The REST API with no SDK in between."""
        return self._rest_as(self.api_key)

    def operator(self) -> httpx.Client:
        """The REST API with the operator's key, for /v1/admin."""
        return self._rest_as((self.home / "secrets" / "operator-key").read_text().strip())

    def _rest_as(self, credential: str) -> httpx.Client:
        headers = {"Authorization": f"Bearer {credential}"}
        limit = 120 * TIME_SCALE
        return httpx.Client(base_url=self.url, headers=headers, timeout=limit, trust_env=False)

    def collect_garbage(self) -> dict[str, Any]:
        """What `ramet-server gc` reports."""
        printed = self.run("gc")
        report: dict[str, Any] = json.JSONDecoder().raw_decode(printed, printed.index("{"))[0]
        return report

    def workflows(self, query: str) -> list[dict[str, Any]]:
        """The executions that match a query of Temporal's list filter."""
        command = ["temporal", "workflow", "list", "--address", self.temporal_address]
        command += ["--output", "jsonl", "--query", query]
        # The caller's own Temporal settings are for some other server.
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        printed = subprocess.check_output(command, env=environment, timeout=_RETRY_TIMEOUT_SECONDS)
        return [json.loads(line) for line in printed.splitlines()]

    @contextmanager
    def holding(self, phase: str) -> Iterator[Hold]:
        """Arms a phase, such as `fork_captured`, and releases it on leaving."""
        hold = Hold(self._phases / phase)
        try:
            yield hold
        finally:
            hold.release()

    def pid(self, service: str) -> int | None:
        """None while the supervisor replaces the file."""
        try:
            return int((self.home / "run" / f"{service}.pid").read_text())
        except (FileNotFoundError, ValueError):
            return None

    def kill(self, service: str) -> int:
        """Sends SIGKILL to one of this stack's services, and returns the pid that it had."""
        pid = wait_until(lambda: self.pid(service), f"the pid of {service}")
        if not self.owns(pid):
            raise RuntimeError(f"{service}.pid names {pid}, which is not a process of this stack.")
        os.kill(pid, signal.SIGKILL)
        return pid

    def wait_for_restart(self, service: str, old_pid: int) -> None:
        wait_until(lambda: self.pid(service) not in (None, old_pid), f"a new {service}")
        wait_until(self.is_ready, "/readyz")

    def is_ready(self) -> bool:
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def owns(self, pid: int) -> bool:
        """Whether the process names this stack's home, which is unique, as it was started."""
        try:
            started_with = [Path(f"/proc/{pid}/{n}").read_bytes() for n in ("cmdline", "environ")]
        except OSError:
            return False
        return any(bytes(self.home) in part for part in started_with)

    def log_tails(self) -> str:
        parts = []
        for log in sorted((self.home / "logs").glob("*.log")):
            lines = log.read_text(errors="replace").splitlines()
            parts += [f"==> {log.name} <==", *lines[-_LOG_TAIL_LINES:]]
        return "\n".join(parts)

    def _client_setting(self, name: str) -> str:
        value = dotenv_values(self.home / "client.env").get(name)
        if not value:
            raise RuntimeError(f"{self.home / 'client.env'} has no {name}.")
        return value


def remove_everything(client: Ramet) -> None:
    """Ends and deletes every build, evaluation, run, sandbox, snapshot and template."""
    for build in client.template_builds():
        if build.state == "running":
            client.template_build(build.build_id).cancel()
    for template in client.templates():
        if not template.built_in:
            client.delete_template(template.name)
    client.clear_build_cache()
    for evaluation in client.evaluations():
        evaluation.cancel()
        evaluation.delete()
    for run in client.runs():
        run.cancel()
        run.delete()
    for sandbox in client.list():
        sandbox.destroy()
    for snapshot in client.snapshots():
        client.delete_snapshot(snapshot.snapshot_id)


@contextmanager
def running_stack(
    settings: Mapping[str, str] | None = None,
    around: Callable[[Path], AbstractContextManager[object]] = nullcontext,
) -> Iterator[Stack]:
    """Starts `$RAMET_SERVER` with these extra variables, and always stops it.

    This process leaves the real network first, so the guest images must be in the cache already.
    `around(home)` is entered before the server starts, and left once it has stopped.
    """
    server = shutil.which(os.environ.get("RAMET_SERVER", ""))
    if server is None:
        raise RuntimeError("RAMET_SERVER must name a built bin/ramet-server. ./dev sets it.")
    if os.geteuid() != 0:
        raise RuntimeError("This inspects the VMMs, so it must run as root. ./dev uses sudo.")
    leave_the_real_network()
    home = Path(tempfile.mkdtemp(prefix="ramet test home ")).resolve()
    stack = Stack(server, home, settings or {})
    stopped = False
    try:
        with around(home):
            try:
                stack.run("up")
                yield stack
            except BaseException:
                print(stack.log_tails(), file=sys.stderr)
                raise
            finally:
                stack.run("down")
                stopped = True
    finally:
        # If `down` fails the home stays, since only it can tell what is left to stop.
        if stopped:
            shutil.rmtree(home)
