"""One function for each REST route of sandboxes and snapshots: checks and describes the request."""

import math
from collections.abc import Callable, Mapping

import httpx

from ramet import _answers, _sandbox_answers
from ramet._answers import Handle, Operation, Page
from ramet._arguments import (
    idempotency_key,
    integer,
    label_filters,
    path_segment,
    snapshot_id,
)
from ramet._call import Call, checked, from_json, listing, sandbox_path, waiting
from ramet._records import Snapshot
from ramet._sandbox_records import Denial, Preview, SandboxInfo, SandboxToken


def create(key: object, **options: object) -> Call[Operation]:
    return _lifecycle("POST", "/v1/sandboxes", _answers.created, key, checked(options))


def fork(sandbox_id: str, count: object, key: object, **options: object) -> Call[Operation]:
    body = {"count": integer("n", count), **checked(options)}
    return _lifecycle("POST", f"{sandbox_path(sandbox_id)}/forks", _answers.forked, key, body)


def destroy(sandbox_id: str, key: object) -> Call[Operation]:
    return _lifecycle("DELETE", sandbox_path(sandbox_id), _answers.finished, key, None)


def change_state(sandbox_id: str, verb: str, key: object, **options: object) -> Call[Operation]:
    """A pause, resume or rollback."""
    path = f"{sandbox_path(sandbox_id)}/{verb}"
    return _lifecycle("POST", path, _answers.finished, key, checked(options))


def update(sandbox_id: str, key: object, **options: object) -> Call[None]:
    body = checked(options)
    path = sandbox_path(sandbox_id)
    return Call("PATCH", path, lambda _: None, json=body, idempotency_key=idempotency_key(key))


def snapshot(sandbox_id: str, name: object, key: object) -> Call[Operation]:
    path = f"{sandbox_path(sandbox_id)}/snapshots"
    return _lifecycle("POST", path, _answers.snapshotted, key, checked({"name": name}))


def restore(saved: object, count: object, key: object, **options: object) -> Call[Operation]:
    body = {"count": integer("n", count), **checked(options)}
    return _lifecycle("POST", f"{_snapshot(saved)}/restores", _answers.forked, key, body)


def delete_snapshot(saved: object, key: object) -> Call[Operation]:
    return _lifecycle("DELETE", _snapshot(saved), _answers.finished, key, None)


def get_snapshot(saved: object) -> Call[Snapshot]:
    return Call("GET", _snapshot(saved), from_json(_answers.snapshot))


def snapshots(**filters: object) -> Call[Page[Snapshot]]:
    return listing("/v1/snapshots", _answers.snapshot, checked(filters))


def poll(operation_id: str, began: Call[Operation], max_wait: float = math.inf) -> Call[Operation]:
    path = f"/v1/operations/{path_segment('An operation id', operation_id)}"
    params = waiting(max_wait)
    return Call("GET", path, _answers.operation, params, idempotency_key=began.idempotency_key)


def get(id_or_name: object) -> Call[Handle]:
    return Call("GET", sandbox_path(id_or_name), from_json(_answers.handle))


def info(sandbox_id: str) -> Call[SandboxInfo]:
    return Call("GET", sandbox_path(sandbox_id), from_json(_sandbox_answers.info))


def sandboxes(labels: object, **filters: object) -> Call[Page[Handle]]:
    params = {"label": label_filters("labels", labels), **checked(filters)}
    return listing("/v1/sandboxes", _answers.handle, params)


def denials(sandbox_id: str) -> Call[list[Denial]]:
    return Call("GET", f"{sandbox_path(sandbox_id)}/denials", from_json(_sandbox_answers.denials))


def expose(sandbox_id: str, port: object, key: object, **options: object) -> Call[Preview]:
    path, parse = _preview(sandbox_id, port), from_json(_sandbox_answers.preview)
    return Call("PUT", path, parse, json=checked(options), idempotency_key=idempotency_key(key))


def unexpose(sandbox_id: str, port: object, key: object) -> Call[None]:
    path = _preview(sandbox_id, port)
    return Call("DELETE", path, lambda _: None, idempotency_key=idempotency_key(key))


def previews(sandbox_id: str) -> Call[list[Preview]]:
    return Call("GET", f"{sandbox_path(sandbox_id)}/previews", from_json(_sandbox_answers.previews))


def issue_token(sandbox_id: str, key: object, **options: object) -> Call[SandboxToken]:
    path, parse = f"{sandbox_path(sandbox_id)}/tokens", from_json(_sandbox_answers.token)
    return Call("POST", path, parse, json=checked(options), idempotency_key=idempotency_key(key))


def _preview(sandbox_id: str, port: object) -> str:
    return f"{sandbox_path(sandbox_id)}/previews/{integer('port', port)}"


def _snapshot(saved: object) -> str:
    return f"/v1/snapshots/{path_segment('A snapshot id', snapshot_id('snapshot_id', saved))}"


def _lifecycle(
    method: str,
    path: str,
    finished: Callable[[httpx.Response], Operation],
    key: object,
    body: Mapping[str, object] | None,
) -> Call[Operation]:
    def parse(response: httpx.Response) -> Operation:
        accepted = response.status_code == httpx.codes.ACCEPTED
        return _answers.operation(response) if accepted else finished(response)

    return Call(method, path, parse, waiting(), json=body, idempotency_key=idempotency_key(key))
