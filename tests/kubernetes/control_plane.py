"""A real kube-apiserver on etcd, on loopback. The tests play the kubelets and the controllers."""

import json
import os
import secrets
import ssl
import subprocess
from pathlib import Path
from typing import Any

import httpx
from chart import NAMESPACE, Json

from stack import wait_until

# The process is in a network namespace of its own, where every port is free.
URL = "https://127.0.0.1:6443"
_ETCD = "http://127.0.0.1:2379"
_IRREGULAR_PLURALS = {"NetworkPolicy": "networkpolicies"}


def start(command: list[str], log: Path) -> "subprocess.Popen[bytes]":
    """Starts a server that takes no setting from the caller's environment."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(log.parent)}
    with log.open("ab") as output:
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )


def end(process: "subprocess.Popen[Any]") -> None:
    process.kill()
    process.wait()


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.certificate = folder / "server.crt"
        self.kubeconfig = folder / "kubeconfig"
        request = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 1 -keyout server.key"
        )
        request += " -out server.crt -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
        token = secrets.token_hex()
        (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
        self.kubeconfig.write_text(json.dumps(_kubeconfig(self.certificate, token)))
        self.admin = self.client(token)
        self._etcd = start(
            [
                *("etcd", f"--data-dir={folder}/etcd", "--listen-peer-urls=http://127.0.0.1:2380"),
                *(f"--listen-client-urls={_ETCD}", f"--advertise-client-urls={_ETCD}"),
            ],
            folder / "etcd.log",
        )
        self.start_server()

    def start_server(self) -> None:
        key = self._folder / "server.key"
        self._server = start(
            [
                *("kube-apiserver", f"--etcd-servers={_ETCD}", "--bind-address=127.0.0.1"),
                *("--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
                *(f"--tls-cert-file={self.certificate}", f"--tls-private-key-file={key}"),
                *(f"--token-auth-file={self._folder}/tokens", "--authorization-mode=RBAC"),
                *(f"--service-account-issuer={URL}", f"--service-account-key-file={key}"),
                f"--service-account-signing-key-file={key}",
                *("--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged"),
            ],
            self._folder / "kube-apiserver.log",
        )

    def wait_until_ready(self) -> None:
        def is_ready() -> bool:
            if self._server.poll() is not None:
                raise RuntimeError((self._folder / "kube-apiserver.log").read_text())
            try:
                return self.admin.get("/readyz").is_success
            except httpx.TransportError:
                return False

        wait_until(is_ready, "kube-apiserver")

    def kill_server(self) -> None:
        end(self._server)

    def close(self) -> None:
        end(self._server)
        end(self._etcd)
        self.admin.close()

    def client(self, token: str) -> httpx.Client:
        return httpx.Client(
            base_url=URL,
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=self.certificate),
            timeout=60,
            trust_env=False,
        )

    def post(self, manifest: Json, **parameters: str) -> httpx.Response:
        """The server refuses a field that it does not know."""
        version, kind = manifest["apiVersion"], manifest["kind"]
        path = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if namespace := manifest.get("metadata", {}).get("namespace"):
            path += f"/namespaces/{namespace}"
        path += "/" + _IRREGULAR_PLURALS.get(kind, kind.lower() + "s")
        parameters["fieldValidation"] = "Strict"
        return self.admin.post(path, json=manifest, params=parameters)

    def create(self, manifest: Json, **parameters: str) -> Json:
        return succeeded(self.post(manifest, **parameters))

    def patch(self, path: str, change: Json) -> None:
        headers = {"Content-Type": "application/merge-patch+json"}
        succeeded(self.admin.patch(path, json=change, headers=headers))

    def create_namespace(self, name: str, pod_security: str) -> None:
        labels = {"pod-security.kubernetes.io/enforce": pod_security}
        self.create(core("Namespace", {"name": name, "labels": labels}))
        self.create(core("ServiceAccount", {"name": "default", "namespace": name}))

    def token_for(self, account: str) -> str:
        path = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/{account}/token"
        return str(succeeded(self.admin.post(path, json={"spec": {}}))["status"]["token"])

    def account_files(self, account: str) -> dict[str, str]:
        """What the kubelet would mount in a pod."""
        return {"token": self.token_for(account), "ca.crt": self.certificate.read_text()}

    def add_node(self, name: str) -> None:
        self.create(core("Node", {"name": name}))

    def cordon(self, node: str, cordoned: bool = True) -> None:
        self.patch(f"/api/v1/nodes/{node}", {"spec": {"unschedulable": cordoned or None}})

    def add_pod(self, workload: Json, name: str, node: str) -> None:
        template = workload["spec"]["template"]
        metadata = {**template["metadata"], "name": name, "namespace": NAMESPACE}
        self.create({**core("Pod", metadata), "spec": {**template["spec"], "nodeName": node}})

    def report_pod(self, name: str, address: str, *, ready: bool) -> None:
        status = {"phase": "Running", "podIP": address, "podIPs": [{"ip": address}]}
        conditions = [{"type": "Ready", "status": str(ready)}]
        self.patch(f"{_pod(name)}/status", {"status": {**status, "conditions": conditions}})

    def delete_pod(self, name: str, *, grace_seconds: int) -> None:
        """With a grace it stays terminating, as no kubelet confirms its end."""
        succeeded(self.admin.delete(_pod(name), params={"gracePeriodSeconds": grace_seconds}))

    def remove_pods_and_nodes(self) -> None:
        succeeded(self.admin.delete(_pod("").rstrip("/"), params={"gracePeriodSeconds": 0}))
        succeeded(self.admin.delete("/api/v1/nodes"))


def core(kind: str, metadata: Json) -> Json:
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata}


def succeeded(response: httpx.Response) -> Json:
    if not response.is_success:
        raise AssertionError(f"{response.url} answered {response.status_code}: {response.text}")
    answer: Json = response.json()
    return answer


def _pod(name: str) -> str:
    return f"/api/v1/namespaces/{NAMESPACE}/pods/{name}"


def _kubeconfig(certificate: Path, token: str) -> Json:
    cluster = {"server": URL, "certificate-authority": str(certificate)}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "test",
    }
