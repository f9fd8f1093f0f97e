"""The REST routes of templates and their builds: the requests, and how to read the answers."""

import re
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ramet import _answers, _arguments, _artifacts, _build_context, _packing
from ramet._answers import Json, Page
from ramet._call import PAGE_SIZE, Call, checked, from_json, waiting
from ramet._errors import InvalidRequest
from ramet._records import Template
from ramet._template_records import TemplateBuildInfo
from ramet._user_files import read_text

_BUILDS = "/v1/template-builds"
_COPIES = re.compile(r"(?im)^\s*(copy|add)\b")
_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.zst", ".tar.xz", ".tar.bz2")
_PIECE_BYTES = 1024 * 1024


@dataclass(frozen=True)
class LogPage:
    texts: list[str]
    last_sequence: int
    ended: bool


class Draft:
    """A checked request to start a build, which lacks the ids of its `uploads`."""

    def __init__(
        self,
        name: object,
        dockerfile: object,
        context: object,
        image: object,
        registry_auth: object,
        key: object,
        options: Mapping[str, object],
    ) -> None:
        self._key = _arguments.idempotency_key(key)
        self._body = {"name": _arguments.text("name", name), **checked(options)}
        self.uploads: dict[str, Call[str]] = {}
        if registry_auth is not None:
            self._body["registry_auth"] = _credentials(registry_auth)
        if (image is None) == (dockerfile is None and context is None):
            raise InvalidRequest("Give either a dockerfile, with its context, or an image.")
        if image is None:
            self._add_dockerfile(dockerfile, context)
        elif isinstance(image, str) and not image.endswith(_ARCHIVE_SUFFIXES):
            self._body["image"] = _arguments.text("image", image)
        else:
            self._add_archive(_arguments.local_path("image", image))

    def call(self, uploaded: Mapping[str, str]) -> Call[TemplateBuildInfo]:
        body = {**self._body, **uploaded}
        return Call("POST", _BUILDS, from_json(_info), json=body, idempotency_key=self._key)

    def _add_dockerfile(self, dockerfile: object, context: object) -> None:
        folder = _arguments.optional(_arguments.local_path, "context", context)
        path = _arguments.local_path("dockerfile", folder if dockerfile is None else dockerfile)
        path = path / "Dockerfile" if path.is_dir() else path
        self._body["dockerfile"] = text = read_text(path)
        if _COPIES.search(text):
            entries = _build_context.entries(folder or path.parent, path)
            self.uploads["context_artifact_id"] = _upload(partial(_packing.archive, entries))

    def _add_archive(self, path: Path) -> None:
        _packing.check_readable(path)
        if path.is_dir():
            self.uploads["image_artifact_id"] = _upload(partial(_packing.pack, path, ()))
        elif path.stat().st_size > _build_context.MAX_BYTES:
            raise InvalidRequest(f"{path} is over 1 GiB. Compress it, or push it to a registry.")
        else:
            self.uploads["image_artifact_id"] = _upload(partial(_pieces, path))


def templates() -> Call[list[Template]]:
    parse = from_json(lambda body: [_template(each) for each in body["templates"]])
    return Call("GET", "/v1/templates", parse)


def name_snapshot(snapshot: object, name: object, key: object) -> Call[Template]:
    body = {"snapshot_id": _arguments.snapshot_id("snapshot", snapshot)}
    checked_key = _arguments.idempotency_key(key)
    return Call("PUT", _named(name), from_json(_template), json=body, idempotency_key=checked_key)


def delete(name: object, key: object) -> Call[None]:
    return _removal(_named(name), key)


def clear_cache(key: object) -> Call[None]:
    return _removal("/v1/template-cache", key)


def builds() -> Call[Page[TemplateBuildInfo]]:
    def read(body: Json) -> Page[TemplateBuildInfo]:
        return Page([_info(each) for each in body["builds"]], body.get("next_cursor"))

    return Call("GET", _BUILDS, from_json(read), {"limit": PAGE_SIZE})


def get_build(build_id: object, max_wait: float = 0) -> Call[TemplateBuildInfo]:
    return Call("GET", _build(build_id), from_json(_info), waiting(max_wait))


def logs(build_id: str, after: int, max_wait: float) -> Call[LogPage]:
    def read(body: Json) -> LogPage:
        entries = body["entries"]
        last = entries[-1]["sequence"] if entries else after
        return LogPage([each["text"] for each in entries], last, body["ended"])

    params = {"after": after, **waiting(max_wait)}
    return Call("GET", f"{_build(build_id)}/logs", from_json(read), params)


def cancel(build_id: str, key: object) -> Call[TemplateBuildInfo]:
    path, checked_key = f"{_build(build_id)}/cancel", _arguments.idempotency_key(key)
    return Call("POST", path, from_json(_info), waiting(), {}, idempotency_key=checked_key)


def _removal(path: str, key: object) -> Call[None]:
    return Call("DELETE", path, lambda _: None, idempotency_key=_arguments.idempotency_key(key))


def _named(name: object) -> str:
    return f"/v1/templates/{_arguments.path_segment('A template name', name)}"


def _build(build_id: object) -> str:
    return f"{_BUILDS}/{_arguments.path_segment('A build id', build_id)}"


def _upload(source: Callable[[], Generator[bytes, None, None]]) -> Call[str]:
    return replace(_artifacts.upload(b""), content=None, source=source)


def _pieces(path: Path) -> Generator[bytes, None, None]:
    try:
        with path.open("rb") as file:
            yield from iter(partial(file.read, _PIECE_BYTES), b"")
    except OSError as error:
        raise InvalidRequest(f"Cannot upload {path}: {error.strerror}.") from None


def _credentials(given: object) -> dict[str, object]:
    def credential(value: object) -> object:
        match value:
            case str(secret_id):
                return {"secret_id": secret_id}
            case (str(username), str(password)):
                return {"username": username, "password": password}
        raise InvalidRequest(
            "Each value of registry_auth is (username, password), or a secret's id."
        )

    if not isinstance(given, Mapping):
        raise _arguments.wrong_type("registry_auth", "a mapping by the registry's host", given)
    return {
        _arguments.text("A key of registry_auth", host): credential(value)
        for host, value in given.items()
    }


def _template(body: Json) -> Template:
    return Template(
        name=body["name"],
        min_disk_mib=body["min_disk_mib"],
        built_in=body.get("built_in", True),
        vcpus=body.get("vcpus"),
        memory_mib=body.get("memory_mib"),
        disk_mib=body.get("disk_mib"),
        build_id=body.get("build_id"),
        created_at=_answers.optional_timestamp(body.get("created_at")),
    )


def _info(body: Json) -> TemplateBuildInfo:
    return TemplateBuildInfo(
        build_id=body["build_id"],
        name=body["name"],
        state=body["state"],
        error=_answers.recorded_error(body.get("error")),
        created_at=_answers.timestamp(body["created_at"]),
        finished_at=_answers.optional_timestamp(body.get("finished_at")),
    )
