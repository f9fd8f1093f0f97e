"""The REST routes of checkpointed runs: their requests, and how to read their answers."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping

from ramet import _answers, _arguments, _artifacts, _process_calls
from ramet._answers import Json, Page
from ramet._artifacts import FileReader, ReadBlob, Unfetched
from ramet._call import Call, checked, from_json, listing, waiting
from ramet._run_records import RunInfo, Step, StepRecord

_Body = Mapping[str, object]

_INLINE_BUDGET_BYTES = 64 * 1024
# Each is well inside the server's limit on one JSON body.
_BATCH_STEPS = 1000
_BATCH_BYTES = 4 * 1024 * 1024
_BATCH_TOKENS = 50_000


class StepDraft:
    """A checked step, which lacks the ids of its `uploads`.

    Its JSON depends on no other step, so it is the same whether sent alone or in any batch.
    """

    def __init__(self, step: Step, reader: FileReader) -> None:
        options = {name: getattr(step, name) for name in ("cwd", "env", "user", "timeout")}
        self._body = {
            "key": _arguments.text("key", step.key),
            **_process_calls.body(step.command, step.stdin, metadata=step.metadata, **options),
        }
        self._files = reader.read(step.files)
        self.uploads = _artifacts.to_upload([self._files], _INLINE_BUDGET_BYTES)

    def body(self, uploaded: Mapping[bytes, str]) -> _Body:
        own = {data: uploaded[data] for data in self.uploads}
        return _artifacts.with_files(self._body, self._files, own)


def start(key: object, **options: object) -> Call[RunInfo]:
    body, checked_key = checked(options), _arguments.idempotency_key(key)
    return Call("POST", "/v1/runs", from_json(_info), waiting(), body, idempotency_key=checked_key)


def get(run_id: object) -> Call[RunInfo]:
    return Call("GET", _path(run_id), from_json(_info))


def wait(run_id: str, until: str, max_wait: float) -> Call[RunInfo]:
    return Call("GET", _path(run_id), from_json(_info), {"until": until, **waiting(max_wait)})


def runs(state: object) -> Call[Page[RunInfo]]:
    return listing("/v1/runs", _info, checked({"state": state}))


def step(run_id: str, body: _Body, key: str) -> Call[Unfetched[StepRecord]]:
    parse = from_json(_artifacts.unfetched(_step))
    return Call("POST", f"{_path(run_id)}/steps", parse, waiting(), body, idempotency_key=key)


def wait_for_step(run_id: str, step_key: str, max_wait: float) -> Call[Unfetched[StepRecord]]:
    params = {"key": step_key, **waiting(max_wait)}
    return Call("GET", f"{_path(run_id)}/step", from_json(_artifacts.unfetched(_step)), params)


def step_batches(run_id: str, bodies: Iterable[_Body], key: str) -> Iterator[Call[None]]:
    path = f"{_path(run_id)}/step-batches"
    for index, batch in enumerate(_batches(bodies)):
        batch_key = hashlib.sha256(f"{index} {key}".encode()).hexdigest()
        yield Call("POST", path, lambda _: None, json={"steps": batch}, idempotency_key=batch_key)


def steps(run_id: str) -> Call[Page[Unfetched[StepRecord]]]:
    return listing(f"{_path(run_id)}/steps", _artifacts.unfetched(_step), {})


def end(run_id: str, verb: str, key: object) -> Call[RunInfo]:
    """A finish or a cancel."""
    path, checked_key = f"{_path(run_id)}/{verb}", _arguments.idempotency_key(key)
    return Call("POST", path, from_json(_info), waiting(), {}, idempotency_key=checked_key)


def delete(run_id: str, key: object) -> Call[None]:
    checked_key = _arguments.idempotency_key(key)
    return Call("DELETE", _path(run_id), lambda _: None, idempotency_key=checked_key)


def has_ended(info: RunInfo) -> bool:
    return info.state in ("finished", "cancelled", "failed")


def step_has_ended(record: Unfetched[StepRecord]) -> bool:
    return record.body["state"] in ("done", "cancelled", "error")


def _path(run_id: object) -> str:
    return f"/v1/runs/{_arguments.path_segment('A run id', run_id)}"


def _batches(bodies: Iterable[_Body]) -> Iterator[list[_Body]]:
    batch: list[_Body] = []
    size = tokens = 0
    for body in bodies:
        own_size, own_tokens = _artifacts.json_bytes(body), _json_tokens(body)
        overflows = size + own_size > _BATCH_BYTES or tokens + own_tokens > _BATCH_TOKENS
        if batch and (overflows or len(batch) == _BATCH_STEPS):
            yield batch
            batch, size, tokens = [], 0, 0
        batch.append(body)
        size += own_size
        tokens += own_tokens
    if batch:
        yield batch


def _json_tokens(value: object) -> int:
    """As the server's parser counts them: each bracket, name and scalar."""
    if isinstance(value, Mapping):
        return 2 + len(value) + sum(map(_json_tokens, value.values()))
    return 2 + sum(map(_json_tokens, value)) if isinstance(value, list) else 1


def _info(body: Json) -> RunInfo:
    return RunInfo(
        run_id=body["run_id"],
        state=body["state"],
        sandbox_id=body.get("sandbox_id"),
        snapshot_id=body.get("snapshot_id"),
        step_count=body["step_count"],
        recoveries=body["recoveries"],
        checkpoint_every=body["checkpoint_every"],
        keep_checkpoints=body["keep_checkpoints"],
        error=_answers.recorded_error(body.get("error")),
        created_at=_answers.timestamp(body["created_at"]),
        finished_at=_answers.optional_timestamp(body.get("finished_at")),
    )


def _step(body: Json, read_blob: ReadBlob) -> StepRecord:
    return StepRecord(
        key=body["key"],
        index=body["index"],
        command=body["command"],
        metadata=body.get("metadata") or {},
        state=body["state"],
        result=_artifacts.command_result(body.get("result"), read_blob),
        error=_answers.recorded_error(body.get("error")),
        snapshot_id=body.get("snapshot_id"),
        attempts=body["attempts"],
    )
