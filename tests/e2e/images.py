"""Container images made from Debian's programs, and a real registry server to hold them."""

import gzip
import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from stack import wait_until

# The suite has a network namespace of its own, so the port is free.
REGISTRY = "127.0.0.1:5000"
SILENT_PORT = 5001
LOGIN = ("builder", "pä:ss word")
_HTPASSWD = "builder:$2b$04$3a0P9td6WSzxaPV75E0YsexLTmzzZp./4E835jwIhutwsmD4pHSoy\n"
_OCI = "application/vnd.oci.image"
_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_LOADER = "ld-linux-x86-64.so.2"
_MUSL_PROGRAM = (
    "int puts(const char *); char *getenv(const char *);"
    'int main(void) { return puts(getenv("GREETING")) < 0; }'
)


def programs():
    return Path(os.environ["RAMET_TEST_PROGRAMS"])


def command_for(program):
    """It needs its own release's libraries."""
    libraries = programs() / _LIBRARIES
    return [libraries / _LOADER, "--library-path", libraries, programs() / program]


def entry(kind=tarfile.REGTYPE, data=b"", **fields):
    return data, {"type": kind, "mode": 0o755, **fields}


def tar(entries):
    """Each value is a file's bytes, a symlink's target, or an `entry`."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, value in entries.items():
            data, fields = _as_entry(value)
            info = tarfile.TarInfo(name)
            info.size = len(data)
            for field, setting in fields.items():
                setattr(info, field, setting)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def busybox():
    binary = programs() / "usr/bin/busybox"
    applets = subprocess.check_output([binary, "--list"], text=True).split()
    links = {f"bin/{name}": "busybox" for name in applets}
    return links | {"bin/busybox": binary.read_bytes()}


def musl(scratch):
    """musl's loader, and a program that needs it."""
    library, program = programs() / "usr/lib/x86_64-linux-musl", scratch / "greet"
    command = ["gcc", "-nostdlib", "-o", program, "-xc", "-", "-xnone", library / "Scrt1.o"]
    command += [f"-L{library}", "-lc", "-Wl,-dynamic-linker,/lib/ld-musl-x86_64.so.1"]
    subprocess.run(command, input=_MUSL_PROGRAM.encode(), check=True)
    loader = (library / "libc.so").read_bytes()
    return {"lib/ld-musl-x86_64.so.1": loader, "opt/bin/greet": program.read_bytes()}


def crun():
    *loader, binary = command_for("usr/bin/crun")
    listed = subprocess.check_output([*loader, "--list", binary], text=True)
    needed = re.findall(r"(\S+) => (/.+) \(", listed)
    files = {f"{_LIBRARIES}/{Path(name).name}": Path(path).read_bytes() for name, path in needed}
    return files | {f"lib64/{_LOADER}": loader[0].read_bytes(), "bin/crun": binary.read_bytes()}


class Image:
    def __init__(self, layers, **settings):
        self.layers = layers
        self.blobs = {}
        root = {"type": "layers", "diff_ids": [_digest(layer) for layer in layers]}
        config = {"os": "linux", "architecture": "amd64", "config": settings, "rootfs": root}
        self.config = json.dumps(config).encode()
        compressed = [gzip.compress(layer, 1, mtime=0) for layer in layers[:1]]
        compressed += [subprocess.check_output(["zstd", "-q"], input=it) for it in layers[1:]]
        self.manifest = _document(
            "manifest",
            config=self._add("config.v1+json", self.config),
            layers=[
                self._add(f"layer.v1.tar+{'zstd' if at else 'gzip'}", layer)
                for at, layer in enumerate(compressed)
            ],
        )
        platform = {"os": "linux", "architecture": "amd64"}
        listed = self._add("manifest.v1+json", self.manifest) | {"platform": platform}
        self.index = _document("index", manifests=[listed])

    def push(self, repository, tag):
        with httpx.Client(base_url=f"http://{REGISTRY}", auth=LOGIN, trust_env=False) as http:
            for digest, data in self.blobs.items():
                upload = httpx.URL(
                    http.post(f"/v2/{repository}/blobs/uploads/").headers["location"]
                )
                http.put(upload.copy_add_param("digest", digest), content=data).raise_for_status()
            for name, data in ((_digest(self.manifest), self.manifest), (tag, self.index)):
                headers = {"Content-Type": json.loads(data)["mediaType"]}
                path = f"/v2/{repository}/manifests/{name}"
                http.put(path, content=data, headers=headers).raise_for_status()
        return f"{REGISTRY}/{repository}:{tag}"

    def oci_layout(self):
        blobs = {f"blobs/{name.replace(':', '/')}": data for name, data in self.blobs.items()}
        return tar(blobs | {"index.json": self.index})

    def docker_save(self):
        layers = {f"{at}/layer.tar": layer for at, layer in enumerate(self.layers)}
        manifest = json.dumps([{"Config": "config.json", "Layers": list(layers)}]).encode()
        return tar(layers | {"config.json": self.config, "manifest.json": manifest})

    def _add(self, kind, data):
        self.blobs[_digest(data)] = data
        return {"mediaType": f"{_OCI}.{kind}", "digest": _digest(data), "size": len(data)}


@contextmanager
def running_registry(folder):
    (folder / "htpasswd").write_text(_HTPASSWD)
    settings = {
        "version": "0.1",
        "log": {"level": "error", "accesslog": {"disabled": True}},
        "storage": {"filesystem": {"rootdirectory": str(folder / "store")}},
        "http": {"addr": REGISTRY},
        "auth": {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}},
    }
    (folder / "config.yml").write_text(json.dumps(settings))

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{REGISTRY}/v2/", trust_env=False).status_code == 401
        return False

    command = [*command_for("usr/bin/docker-registry"), "serve", folder / "config.yml"]
    with subprocess.Popen(command) as server:
        try:
            wait_until(answers, "the registry")
            yield
        finally:
            server.kill()


def _as_entry(value):
    if isinstance(value, str):
        return entry(tarfile.SYMTYPE, linkname=value)
    return entry(data=value) if isinstance(value, bytes) else value


def _digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _document(kind, **fields):
    return json.dumps(
        {"schemaVersion": 2, "mediaType": f"{_OCI}.{kind}.v1+json", **fields}
    ).encode()
