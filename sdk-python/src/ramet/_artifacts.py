"""Bytes in and out of durable work: small ones travel in the JSON, the others as artifacts."""

import base64
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from ramet import _answers
from ramet._answers import Json
from ramet._arguments import content, guest_path, path_segment, wrong_type
from ramet._call import Call, from_json
from ramet._errors import InvalidRequest
from ramet._records import ExecResult

_T = TypeVar("_T")

Files = dict[str, bytes]
ReadBlob = Callable[[Json], bytes]

_MAX_ARTIFACT_BYTES = 1024**3
_MAX_INLINE_BYTES = 8 * 1024
# A file of this size is no longer than the reference that would replace it.
_REFERENCE_BYTES = 64


class FileReader:
    """Checks the `files` of one call. An object that many of them share is encoded once."""

    def __init__(self) -> None:
        # The object is kept with its bytes, so that its id is not used again.
        self._seen: dict[int, tuple[object, bytes]] = {}

    def read(self, value: object) -> Files:
        if value is None:
            return {}
        if not isinstance(value, Mapping):
            raise wrong_type("files", "a mapping of paths to strings or bytes", value)
        files = {
            guest_path("A key of files", path): self._content(f"files[{path!r}]", data)
            for path, data in value.items()
        }
        return dict(sorted(files.items()))

    def _content(self, name: str, value: object) -> bytes:
        if id(value) not in self._seen:
            data = content(name, value)
            if len(data) > _MAX_ARTIFACT_BYTES:
                raise InvalidRequest(f"{name} is {len(data):,} bytes and the limit is 1 GiB.")
            self._seen[id(value)] = value, data
        return self._seen[id(value)][1]


def to_upload(file_sets: Iterable[Files], inline_budget_bytes: int) -> set[bytes]:
    """The contents that do not go inline.

    The choice depends on the files alone, so that a repeated call sends the same request.
    """
    uses = Counter(data for files in file_sets for data in files.values())
    uploads = {data for data in uses if len(data) > _MAX_INLINE_BYTES}
    sizes = {data: json_bytes(_inline(data)) for data in uses.keys() - uploads}
    for data in sorted(sizes, key=lambda data: (sizes[data] * uses[data], data)):
        if sizes[data] > _REFERENCE_BYTES:
            inline_budget_bytes -= sizes[data] * uses[data]
            if inline_budget_bytes < 0:
                uploads.add(data)
    return uploads


def with_files(
    body: Mapping[str, object], files: Files, uploaded: Mapping[bytes, str]
) -> Mapping[str, object]:
    sent = {
        path: {"artifact_id": uploaded[data]} if data in uploaded else _inline(data)
        for path, data in files.items()
    }
    return {**body, "files": sent} if sent else body


def json_bytes(value: object) -> int:
    """The size of a value as httpx writes it."""
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def upload(data: bytes) -> Call[str]:
    return Call("POST", "/v1/artifacts", from_json(lambda body: body["artifact_id"]), content=data)


def download(artifact_id: str) -> Call[bytes]:
    path = f"/v1/artifacts/{path_segment('An artifact id', artifact_id)}"
    return Call("GET", path, lambda response: response.content)


@dataclass(frozen=True)
class Unfetched(Generic[_T]):
    """A record that can be built once its artifacts have been downloaded."""

    body: Json
    artifact_ids: set[str]
    read: Callable[[Json, ReadBlob], _T]

    def build(self, downloaded: Mapping[str, bytes]) -> _T:
        return self.read(self.body, _blob_reader(downloaded.__getitem__))


def unfetched(read: Callable[[Json, ReadBlob], _T]) -> Callable[[Json], Unfetched[_T]]:
    def rehearse(body: Json) -> Unfetched[_T]:
        wanted: set[str] = set()

        def note(artifact_id: str) -> bytes:
            wanted.add(artifact_id)
            return b""

        read(body, _blob_reader(note))
        return Unfetched(body, wanted, read)

    return rehearse


def command_result(body: Json | None, read_blob: ReadBlob) -> ExecResult | None:
    if body is None:
        return None
    return ExecResult(
        stdout_bytes=read_blob(body["stdout"]),
        stderr_bytes=read_blob(body["stderr"]),
        truncated=body["truncated"],
        **vars(_answers.exit_of(body)),
    )


def _blob_reader(artifact: Callable[[str], bytes]) -> ReadBlob:
    def read(blob: Json) -> bytes:
        artifact_id = blob.get("artifact_id")
        return base64.b64decode(blob["base64"]) if artifact_id is None else artifact(artifact_id)

    return read


def _inline(data: bytes) -> object:
    """Text where it can be, which takes fewer of the tokens that a request may have."""
    text = data.decode(errors="replace")
    if text.encode() == data and "\0" not in text:
        return text
    return {"base64": base64.b64encode(data).decode()}
