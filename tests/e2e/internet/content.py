"""What the sites have on disk: their certificates, a git repository and a package index."""

import os
import ssl
import subprocess
import zipfile
from pathlib import Path

README = "Cloned from the test internet.\n"
_WHEEL = "greeting-1.0-py3-none-any.whl"
_WHEEL_FILES = {
    "greeting.py": 'TEXT = "Installed from the test internet."\n',
    "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
    "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    "greeting-1.0.dist-info/RECORD": "",
}
_NEW_CERTIFICATE = "openssl req -x509 -days 30 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"


class Content:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.authority = folder / "authority.pem"
        self.public = folder / "public"
        self._certify("authority", "basicConstraints=critical,CA:true", "keyUsage=keyCertSign")
        self._make_repository()
        self._make_index()

    def tls_context(self, name: str, *addresses: str) -> ssl.SSLContext:
        """For a server of the name, of the names one level below it, and of the addresses."""
        names = ",".join([f"DNS:{name}", f"DNS:*.{name}", *(f"IP:{each}" for each in addresses)])
        self._certify(name, "basicConstraints=CA:false", f"subjectAltName={names}")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._folder / f"{name}.pem", self._folder / f"{name}.key")
        return context

    def run(self, command: str, stdin: bytes = b"", **variables: str) -> bytes:
        """Runs a program beside the content, with none of this machine's settings for it."""
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **variables}
        ended = subprocess.run(
            command.split(),
            cwd=self._folder,
            env=environment,
            input=stdin,
            capture_output=True,
            check=False,
        )
        if ended.returncode != 0:
            raise RuntimeError(f"`{command}` failed: {ended.stderr.decode(errors='replace')}")
        return ended.stdout

    def _certify(self, name: str, *extensions: str) -> None:
        # Python 3.13 refuses a chain without key identifiers.
        settings = ["[req]", "distinguished_name=empty", "[empty]", "[extensions]", *extensions]
        settings += ["subjectKeyIdentifier=hash", "authorityKeyIdentifier=keyid"]
        (self._folder / f"{name}.cnf").write_text("\n".join(settings))
        signer = "-CA authority.pem -CAkey authority.key" if self.authority.exists() else ""
        self.run(
            f"{_NEW_CERTIFICATE} -subj /CN={name} -config {name}.cnf -extensions extensions"
            f" -keyout {name}.key -out {name}.pem {signer}"
        )

    def _make_repository(self) -> None:
        self.run("git init --bare --initial-branch main repository.git")
        history = [
            "commit refs/heads/main",
            "committer Test <test@one.test> 0 +0000",
            "data 5\nStart",
            f"M 644 inline README\ndata {len(README)}\n{README}",
        ]
        self.run("git -C repository.git fast-import", "\n".join(history).encode())

    def _make_index(self) -> None:
        project = self.public / "simple" / "greeting"
        project.mkdir(parents=True)
        (project / "index.html").write_text(f'<!DOCTYPE html><a href="{_WHEEL}">{_WHEEL}</a>')
        with zipfile.ZipFile(project / _WHEEL, "w") as wheel:
            for name, text in _WHEEL_FILES.items():
                wheel.writestr(name, text)
