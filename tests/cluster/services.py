"""The servers that a cluster's api and hosts share, each a real one."""

import json
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from stack import wait_until

# All of it is in namespaces that the test made, with no route out.
SUBNET = "10.77.0"
CONTROL = f"{SUBNET}.1"
S3_PORT = 8333
S3_ENDPOINT = f"http://{CONTROL}:{S3_PORT}"
S3_CREDENTIALS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "tester-secret"}
BUCKET = "s3://ramet/cluster"
TEMPORAL_PORT = 7233


class Daemon:
    """A child process, with its output in a file."""

    def __init__(self, log: Path, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.log = log
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                command,
                cwd=log.parent,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.log.stem} has ended:\n{self.log.read_text()[-4000:]}")

    def send(self, number: signal.Signals) -> None:
        self.process.send_signal(number)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def is_listening(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=5).close()
    except OSError:
        return False
    return True


def start_temporal(folder: Path, environment: Mapping[str, str]) -> Daemon:
    command = ["temporal", "server", "start-dev", "--headless", f"--port={TEMPORAL_PORT}"]
    command += ["--ip=127.0.0.1", "--namespace=ramet", "--db-filename=temporal.db"]
    command += ["--sqlite-pragma=journal_mode=WAL"]
    command += ["--dynamic-config-value=system.enableEagerWorkflowStart=true"]
    command += ["--dynamic-config-value=frontend.enableServerVersionCheck=false"]
    return Daemon(folder / "temporal.log", command, environment)


def start_s3(folder: Path, environment: Mapping[str, str]) -> Daemon:
    keys = dict(zip(("accessKey", "secretKey"), S3_CREDENTIALS.values(), strict=True))
    user = {"name": "tester", "actions": ["Admin", "Read", "List", "Write"], "credentials": [keys]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    command = ["weed", "server", "-dir=s3", f"-ip={CONTROL}", f"-ip.bind={CONTROL}"]
    command += ["-master.telemetry=false", "-master.electionTimeout=200ms"]
    command += ["-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=0"]
    command += ["-s3", f"-s3.port={S3_PORT}", "-s3.port.iceberg=0", "-s3.config=s3.json"]
    command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    # It talks to itself over sockets in /tmp that are named for its ports, as another's are.
    apart = 'mount -t tmpfs s3 /tmp && cp s3.json /tmp && cd /tmp && mkdir s3 && exec "$@"'
    command = ["unshare", "--mount", "sh", "-c", apart, "sh", *command]
    return Daemon(folder / "s3.log", command, environment)


def create_bucket(server: Daemon) -> None:
    """Returns once the bucket takes writes."""

    def put(path: str, *body: str) -> bool:
        server.require_alive()
        command = ["curl", "--silent", "--fail", "--max-time", "20", "--request", "PUT", *body]
        command += ["--aws-sigv4", "aws:amz:us-east-1:s3"]
        command += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        command += ["--user", ":".join(S3_CREDENTIALS.values()), f"{S3_ENDPOINT}/{path}"]
        return subprocess.call(command, stdout=subprocess.DEVNULL) == 0

    wait_until(lambda: put("ramet"), "the S3 server")
    wait_until(lambda: put("ramet/probe", "--data", "x" * 100_000), "the bucket to take writes")
