"""Answers about snapshots, artifacts, evaluations and runs, as the server writes them."""

import base64
import hashlib
import json

import httpx

from fakes import ID, ended

SNAPSHOT = "sn" + "b" * 20
EVALUATION = "ev" + "c" * 20
RUN = "agent-1"
AT = "2026-01-02T03:04:05Z"


def answer(status, body):
    return httpx.Response(status, json=body | {"from_a_newer_server": 1})


def snapshot_json(snapshot_id=SNAPSHOT):
    sizes = {"vcpus": 1, "memory_mib": 512, "disk_mib": 4096, "added_bytes": 7}
    origin = {"name": "ready", "sandbox_id": ID, "template": "base", "created_at": AT}
    return {"snapshot_id": snapshot_id, **origin, **sizes}


def blob(data=b"", artifact_id=None):
    inline = None if artifact_id else base64.b64encode(data).decode()
    return {"size_bytes": len(data), "base64": inline, "artifact_id": artifact_id}


def command_json(stdout=None, stderr=None, **changes):
    streams = {"stdout": stdout or blob(), "stderr": stderr or blob()}
    return {**streams, "truncated": False, **ended(**changes)}


def evaluation_answer(state, status=200, **changes):
    body = {"evaluation_id": EVALUATION, "state": state, "source": ID, "strategy": "highest"}
    body |= {"candidate_count": 2, "finished_count": 0, "winner": None, "snapshot_id": None}
    body |= {"timed_out": False, "error": None, "created_at": AT, "finished_at": None}
    return answer(status, body | changes)


def candidate_json(name, **changes):
    body = {"name": name, "index": 0, "status": "passed", "attempts": 1, "files": {}}
    absent = ("rank", "reason", "score", "command", "judge", "diff", "sandbox_id", "duration")
    return body | dict.fromkeys(absent) | changes


def run_answer(state, status=200, **changes):
    body = {"run_id": RUN, "state": state, "sandbox_id": ID, "snapshot_id": SNAPSHOT}
    body |= {"step_count": 0, "recoveries": 0, "checkpoint_every": 1, "keep_checkpoints": 100}
    return answer(status, body | {"error": None, "created_at": AT, "finished_at": None} | changes)


def step_json(state, **changes):
    body = {"key": "one", "index": 0, "command": "true", "metadata": None, "state": state}
    return body | {"result": None, "error": None, "snapshot_id": None, "attempts": 1} | changes


class Receiver:
    """Takes uploads, which come in any order, and gives every other request the same answer."""

    def __init__(self, response):
        self.uploads = []
        self.bodies = []
        self._response = response

    def __call__(self, request):
        if request.url.path != "/v1/artifacts":
            self.bodies.append(request.content)
            return self._response
        self.uploads.append(request.content)
        return answer(201, {"artifact_id": _artifact_id(request.content), "size_bytes": 0})

    def sent(self, name):
        """The items of one list, from every request in turn."""
        return [item for body in self.bodies for item in json.loads(body)[name]]

    def contents(self, items):
        """Each item's files, as the server would resolve them."""
        stored = {_artifact_id(data): data for data in self.uploads}

        def resolve(file):
            if isinstance(file, str):
                return file.encode()
            return (
                base64.b64decode(file["base64"])
                if "base64" in file
                else stored[file["artifact_id"]]
            )

        return [{path: resolve(file) for path, file in item["files"].items()} for item in items]


def _artifact_id(data):
    return "ar" + hashlib.sha256(data).hexdigest()[:52]
