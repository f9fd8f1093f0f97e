"""What a user's files ask for: the candidates of an evaluation, or the steps of a run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ramet._cli.documents import Value, read_document
from ramet._errors import InvalidRequest
from ramet._evaluation_records import Candidate
from ramet._run_records import Step
from ramet._user_files import read_patch

_PATCH = "/tmp/ramet-candidate.patch"
_Readers = Mapping[str, Callable[[Value], Any]]

_CANDIDATE: _Readers = {
    "name": Value.text,
    "command": Value.command,
    "files": Value.text_map,
    "env": Value.text_map,
}
_STEP: _Readers = {
    "key": Value.text,
    "command": Value.command,
    "files": Value.text_map,
    "env": Value.text_map,
    "cwd": Value.text,
    "user": Value.text,
    "timeout": Value.number,
}


def read_evaluation(path: Path, repository: str) -> dict[str, Any]:
    """The arguments of `best_of`, from a file or from a folder of patches."""
    if path.is_dir():
        return {"candidates": _patches(path, repository)}
    document = read_document(path)
    if isinstance(document.content, list):
        return {"candidates": _candidates(document)}
    readers: _Readers = {
        "candidates": _candidates,
        "judge": Value.command,
        "score": Value.command,
        "strategy": Value.text,
        "concurrency": Value.integer,
        "candidate_timeout": Value.number,
        "total_timeout": Value.number,
        "collect": Value.texts,
        "keep": Value.text,
    }
    return _read(document, readers, "candidates")


def read_steps(path: Path) -> list[Step]:
    document = read_document(path)
    if isinstance(document.content, dict):
        document = document.fields(["steps"], ["steps"])["steps"]
    steps: dict[str, Step] = {}
    for number, item in enumerate(document.items(), 1):
        is_bare = not isinstance(item.content, dict)
        given: dict[str, Any] = (
            {"command": item.command()} if is_bare else _read(item, _STEP, "command")
        )
        key = given.setdefault("key", f"step-{number}")
        if key in steps:
            raise item.error(f"an earlier step has the key {key!r}")
        steps[key] = Step(**given)
    if not steps:
        raise document.error("there are no steps")
    return list(steps.values())


def _read(mapping: Value, readers: _Readers, required: str) -> dict[str, Any]:
    given = mapping.fields(list(readers), [required])
    return {name: readers[name](value) for name, value in given.items()}


def _candidates(listed: Value) -> list[Candidate]:
    return [Candidate(**_read(item, _CANDIDATE, "name")) for item in listed.items()]


def _patches(folder: Path, repository: str) -> list[Candidate]:
    paths = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in (".patch", ".diff") and not path.name.startswith(".")
    )
    if not paths:
        raise InvalidRequest(f"{folder} has no file that ends in .patch or .diff.")
    apply = ["git", "-C", repository, "apply", _PATCH]
    return [Candidate(path.stem, {_PATCH: read_patch(path)}, command=apply) for path in paths]
