"""Runs the chart's pods under runc, set up as a kubelet and containerd would."""

import ctypes
import json
import os
import re
import shutil
import stat
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path

from chart import DEPLOY, Json

from stack import wait_until

NODE_IP = "127.0.0.1"
_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_CLONE_NEWNS = 0x20000
_CGROUPS = Path("/sys/fs/cgroup")
_DEVICES = ("/dev/kvm", "/dev/net/tun", "/dev/userfaultfd")
_PROPAGATION = {"None": "rprivate", "HostToContainer": "rslave", "Bidirectional": "rshared"}


def leave_the_real_mounts() -> None:
    """Moves this process, for good, into a mount namespace that stands for the node's."""
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "Cannot make a mount namespace")
    _run("mount", "--make-rprivate", "/")


class Node:
    """Its host paths are in a folder, but for the cgroups. `secrets` has each Secret's keys."""

    def __init__(self, folder: Path, secrets: Mapping[str, Mapping[str, str]]) -> None:
        self.folder = folder
        self.secrets = secrets
        self.containers: list[Container] = []
        (folder / "run").mkdir()
        # As on Talos.
        _run("mount", "--make-shared", "-t", "tmpfs", "-o", "nosuid,noexec", "run", folder / "run")

    def start(self, spec: Json, account: Mapping[str, str] | None = None) -> "Container":
        """`account` has the files of the pod's service account."""
        container = Container(self, spec, account or {})
        self.containers.append(container)
        container.start()
        return container

    def logs(self) -> str:
        return "\n".join(
            f"==> {each.log.name}\n{each.log.read_text()[-6000:]}" for each in self.containers
        )

    def close(self) -> None:
        for container in self.containers:
            container.remove()
        _run("umount", "--recursive", self.folder / "run")


class Container:
    def __init__(self, node: Node, spec: Json, account: Mapping[str, str]) -> None:
        self._account = account
        (self._container,) = spec["containers"]
        self._node = node
        self._spec = spec
        self._id = f"ramet-test-pod-{uuid.uuid4().hex[:8]}"
        self._bundle = node.folder / self._id
        self._runc = ("runc", "--root", node.folder / "runc")
        self._process: subprocess.Popen[bytes] | None = None
        self.log = node.folder / f"{self._container['name']}-{self._id}.log"

    def start(self) -> None:
        root = self._bundle / "rootfs"
        _copy(Path(os.environ["RAMET_TEST_PROGRAMS"]), root)
        _copy(Path(os.environ["RAMET_SERVER"]).parents[1], root / "opt" / "ramet")
        _copy(DEPLOY.parent / ".tools" / "images", root / "opt" / "ramet" / "images")
        (self._bundle / "config.json").write_text(json.dumps(self._configuration()))
        with self.log.open("wb") as output:
            self._process = subprocess.Popen(
                [*self._runc, "run", "--keep", "--bundle", self._bundle, self._id],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def exit_code(self) -> int | None:
        return self._process.poll() if self._process else None

    def finish(self) -> None:
        """Waits for a program that is to end, and to succeed."""
        wait_until(lambda: self.exit_code() is not None, "the container to end")
        if self.exit_code() != 0:
            raise RuntimeError(self.log.read_text())

    def pid(self) -> int:
        return int(json.loads(subprocess.check_output([*self._runc, "state", self._id]))["pid"])

    def cgroups(self) -> list[Path]:
        return [*_CGROUPS.glob(self._id), *_CGROUPS.glob(f"*/{self._id}")]

    def remove(self) -> None:
        """Kills all that is in its cgroups, and deletes them, its volumes and its image's files."""
        if self._process and self._bundle.exists():
            subprocess.run(
                [*self._runc, "kill", "--all", self._id, "KILL"], capture_output=True, check=False
            )
            wait_until(lambda: self.exit_code() is not None, "the container to end")
            _run(*self._runc, "delete", "--force", self._id)
        shutil.rmtree(self._bundle, ignore_errors=True)

    def _configuration(self) -> Json:
        security = {**self._spec.get("securityContext", {}), **self._container["securityContext"]}
        privileged = security.get("privileged", False)
        capabilities = _all_capabilities() if privileged else []
        environment = self._environment()
        arguments = [
            re.sub(r"\$\((\w+)\)", lambda name: environment[name[1]], each)
            for each in self._container["args"]
        ]
        volumes = [self._volume(mount) for mount in self._container["volumeMounts"]]
        shares = any("rshared" in mount["options"] for mount in volumes)
        # Every pod is on the node's network, which has nothing but loopback.
        namespaces = ["mount", "ipc"] + ([] if self._spec.get("hostPID") else ["pid"])
        return {
            "ociVersion": "1.0.2",
            "root": {"path": "rootfs", "readonly": security["readOnlyRootFilesystem"]},
            "process": {
                "args": ["/opt/ramet/bin/ramet-server", *arguments],
                "env": [f"{name}={value}" for name, value in environment.items()],
                "cwd": "/",
                "user": {"uid": security["runAsUser"], "gid": security.get("runAsGroup", 0)},
                "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
                "noNewPrivileges": not privileged,
            },
            "mounts": [*self._standard_mounts(privileged), *volumes],
            "linux": {
                "namespaces": [{"type": name} for name in namespaces],
                "cgroupsPath": f"/{self._id}",
                "rootfsPropagation": "rshared" if shares else "rprivate",
                "devices": _devices() if privileged else [],
                "resources": {"devices": [{"allow": privileged, "access": "rwm"}]},
            },
        }

    def _environment(self) -> dict[str, str]:
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"}
        environment |= {"KUBERNETES_SERVICE_HOST": NODE_IP, "KUBERNETES_SERVICE_PORT": "6443"}
        for source in self._container.get("envFrom", []):
            environment.update(self._node.secrets[source["secretRef"]["name"]])
        for variable in self._container.get("env", []):
            field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
            environment[variable["name"]] = (
                NODE_IP if field == "status.podIP" else variable["value"]
            )
        return environment

    def _standard_mounts(self, privileged: bool) -> list[Json]:
        files = {f"{_ACCOUNT}/{name}": content for name, content in self._account.items()}
        files["/etc/resolv.conf"] = f"nameserver {NODE_IP}\n"
        # In place of the cluster's DNS and api's Service.
        files["/etc/hosts"] = f"{NODE_IP} localhost ramet-api.ramet.svc\n"
        access = ["rw" if privileged else "ro"]
        mounts = [
            _mount("proc", "/proc", "proc", []),
            _mount("tmpfs", "/dev", "tmpfs", ["nosuid", "mode=755"]),
            _mount("sysfs", "/sys", "sysfs", access),
            _mount("cgroup", _CGROUPS, "cgroup", access),
        ]
        for path, content in files.items():
            source = self._bundle / Path(path).name
            source.write_text(content)
            source.chmod(0o644)
            mounts.append(_mount(source, path, "bind", ["bind", "ro"]))
        replaced = {mount["mountPath"] for mount in self._container["volumeMounts"]}
        return [mount for mount in mounts if mount["destination"] not in replaced]

    def _volume(self, mount: Json) -> Json:
        (volume,) = [each for each in self._spec["volumes"] if each["name"] == mount["name"]]
        source = self._bundle / "volumes" / volume["name"]
        if "hostPath" in volume:
            path = Path(volume["hostPath"]["path"])
            source = path if path == _CGROUPS else self._node.folder / path.relative_to("/")
        source.mkdir(parents=True, exist_ok=True)
        if "emptyDir" in volume:
            source.chmod(0o777)
        if secret := volume.get("secret"):
            content = self._node.secrets[secret["secretName"]]
            for item in secret.get("items") or [{"key": key, "path": key} for key in content]:
                file = source / item["path"]
                file.write_text(content[item["key"]])
                file.chmod(secret["defaultMode"])
                os.chown(file, 0, self._spec.get("securityContext", {}).get("fsGroup", 0))
        options = ["rbind", _PROPAGATION[mount.get("mountPropagation", "None")]]
        options.append("ro" if mount.get("readOnly") else "rw")
        return _mount(source, mount["mountPath"], "bind", options)


def _mount(source: str | Path, destination: str | Path, kind: str, options: list[str]) -> Json:
    return {
        "source": str(source),
        "destination": str(destination),
        "type": kind,
        "options": options,
    }


def _devices() -> list[Json]:
    numbers = {path: Path(path).stat().st_rdev for path in _DEVICES if Path(path).exists()}
    mode = stat.S_IRUSR | stat.S_IWUSR
    return [
        {"path": path, "type": "c", "major": os.major(n), "minor": os.minor(n), "fileMode": mode}
        for path, n in numbers.items()
    ]


def _all_capabilities() -> list[str]:
    """Those that this process could have."""
    report = subprocess.check_output(["setpriv", "--dump"], text=True)
    (names,) = re.findall(r"^Capability bounding set: (.*)", report, re.MULTILINE)
    return [f"CAP_{name.upper()}" for name in names.split(",")]


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    linking = ["--link"] if source.stat().st_dev == target.parent.stat().st_dev else []
    _run("cp", "--archive", *linking, source, target)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True)
