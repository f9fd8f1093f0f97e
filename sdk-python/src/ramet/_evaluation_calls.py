"""The REST routes of evaluations: their requests, and how to read their answers."""

from collections.abc import Mapping
from dataclasses import dataclass

from ramet import _answers, _arguments, _artifacts
from ramet._answers import Json, Page
from ramet._artifacts import ReadBlob, Unfetched
from ramet._call import Call, checked, from_json, listing, waiting
from ramet._errors import InvalidRequest
from ramet._evaluation_records import Candidate, CandidateResult, EvaluationEvent, EvaluationInfo

_INLINE_BUDGET_BYTES = 1024 * 1024
_MAX_BODY_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class EventPage:
    events: list[EvaluationEvent]
    ended: bool


class Draft:
    """A checked request to start an evaluation, which lacks the ids of its `uploads`."""

    def __init__(self, source: object, candidates: object, key: object, **options: object) -> None:
        self._key = _arguments.idempotency_key(key)
        self._body = {"source": _arguments.source("source", source), **checked(options)}
        reader = _artifacts.FileReader()
        self._candidates = _arguments.each(
            "candidates", candidates, Candidate, lambda one: (_fields(one), reader.read(one.files))
        )
        file_sets = (files for _, files in self._candidates)
        self.uploads = _artifacts.to_upload(file_sets, _INLINE_BUDGET_BYTES)

    def call(self, uploaded: Mapping[bytes, str]) -> Call[EvaluationInfo]:
        sent = [_artifacts.with_files(*candidate, uploaded) for candidate in self._candidates]
        body = {**self._body, "candidates": sent}
        # Checked here, since a server that stops reading a large body looks like a broken link.
        if (size := _artifacts.json_bytes(body)) > _MAX_BODY_BYTES:
            raise InvalidRequest(
                f"The candidates take {size:,} bytes as JSON and the limit is 8 MiB. "
                "Move long commands and variables into `files`, whose contents do not count."
            )
        parse = from_json(_info)
        return Call("POST", "/v1/evaluations", parse, waiting(), body, idempotency_key=self._key)


def get(evaluation_id: object) -> Call[EvaluationInfo]:
    return Call("GET", _path(evaluation_id), from_json(_info))


def wait(evaluation_id: str, until: str, max_wait: float) -> Call[EvaluationInfo]:
    params = {"until": until, **waiting(max_wait)}
    return Call("GET", _path(evaluation_id), from_json(_info), params)


def evaluations(state: object) -> Call[Page[EvaluationInfo]]:
    return listing("/v1/evaluations", _info, checked({"state": state}))


def candidates(evaluation_id: str) -> Call[Page[Unfetched[CandidateResult]]]:
    return listing(f"{_path(evaluation_id)}/candidates", _artifacts.unfetched(_candidate), {})


def events(evaluation_id: str, after: object, max_wait: float) -> Call[EventPage]:
    params = {"after": _arguments.integer("after", after), **waiting(max_wait)}
    return Call("GET", f"{_path(evaluation_id)}/events", from_json(_event_page), params)


def cancel(evaluation_id: str, key: object) -> Call[EvaluationInfo]:
    path, checked_key = f"{_path(evaluation_id)}/cancel", _arguments.idempotency_key(key)
    return Call("POST", path, from_json(_info), waiting(), {}, idempotency_key=checked_key)


def delete(evaluation_id: str, key: object) -> Call[None]:
    checked_key = _arguments.idempotency_key(key)
    return Call("DELETE", _path(evaluation_id), lambda _: None, idempotency_key=checked_key)


def has_ended(info: EvaluationInfo) -> bool:
    return info.state in ("completed", "cancelled", "failed")


def _path(evaluation_id: object) -> str:
    return f"/v1/evaluations/{_arguments.path_segment('An evaluation id', evaluation_id)}"


def _fields(candidate: Candidate) -> dict[str, object]:
    options = checked({"env": candidate.env, "command": candidate.command})
    return {"name": _arguments.text("name", candidate.name), **options}


def _info(body: Json) -> EvaluationInfo:
    return EvaluationInfo(
        evaluation_id=body["evaluation_id"],
        state=body["state"],
        source=body["source"],
        strategy=body["strategy"],
        candidate_count=body["candidate_count"],
        finished_count=body["finished_count"],
        winner=body.get("winner"),
        snapshot_id=body.get("snapshot_id"),
        timed_out=body["timed_out"],
        error=_answers.recorded_error(body.get("error")),
        created_at=_answers.timestamp(body["created_at"]),
        finished_at=_answers.optional_timestamp(body.get("finished_at")),
    )


def _candidate(body: Json, read_blob: ReadBlob) -> CandidateResult:
    return CandidateResult(
        name=body["name"],
        index=body["index"],
        rank=body.get("rank"),
        status=body["status"],
        reason=body.get("reason"),
        score=body.get("score"),
        attempts=body["attempts"],
        command=_artifacts.command_result(body.get("command"), read_blob),
        judge=_artifacts.command_result(body.get("judge"), read_blob),
        diff_bytes=read_blob(body["diff"]) if body.get("diff") else b"",
        files={path: read_blob(blob) for path, blob in (body.get("files") or {}).items()},
        omitted=body.get("omitted") or [],
        sandbox_id=body.get("sandbox_id"),
        duration=body.get("duration"),
    )


def _event_page(body: Json) -> EventPage:
    return EventPage([_event(each) for each in body["events"]], body["ended"])


def _event(body: Json) -> EvaluationEvent:
    return EvaluationEvent(
        sequence=body["sequence"],
        type=body["type"],
        at=_answers.timestamp(body["at"]),
        candidate=body.get("candidate"),
        status=body.get("status"),
        score=body.get("score"),
        sandbox_id=body.get("sandbox_id"),
        detail=body.get("detail"),
    )
