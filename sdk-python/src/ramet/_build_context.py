"""Chooses the files that go with a Dockerfile, as Docker reads `.dockerignore`."""

import os
import posixpath
import stat
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ramet import _packing
from ramet._errors import InvalidRequest
from ramet._user_files import read_text

MAX_BYTES = 1024**3
_MAX_ENTRIES = 200_000
_MAX_RULES = 2000


@dataclass(frozen=True)
class _Rule:
    parts: tuple[str, ...]
    includes: bool

    def places_after(self, names: list[str]) -> set[int]:
        """How far the pattern can have got along this path. A folder that it ends at takes all."""
        places = {0}
        for name in names:
            # "**" may stand for no name, except at the end.
            for at, part in enumerate(self.parts[:-1]):
                if at in places and part == "**":
                    places.add(at + 1)
            places = {after for at in places for after in self._advance(at, name)}
        return places

    def _advance(self, at: int, name: str) -> tuple[int, ...]:
        if at == len(self.parts):
            return (at,)
        if self.parts[at] == "**":
            return at, at + 1
        return (at + 1,) if fnmatchcase(name, self.parts[at]) else ()


def entries(root: Path, dockerfile: Path) -> list[_packing.Entry]:
    if not root.is_dir():
        raise InvalidRequest(f"The context {root} is not a folder.")
    own = dockerfile.with_name(f"{dockerfile.name}.dockerignore")
    rules = _read_rules(own if own.exists() else root / ".dockerignore")
    found: list[_packing.Entry] = []
    size = 0

    def is_opened(name: str) -> bool:
        names = name.split("/")
        return _is_kept(rules, name) or any(it.includes and it.places_after(names) for it in rules)

    for path, name, status in _packing.walk(root, is_opened):
        if name != "." and _is_kept(rules, name):
            _check_name(path, name)
            found.append((path, name, status))
            size += 1024 + (status.st_size if stat.S_ISREG(status.st_mode) else 0)
        if size > MAX_BYTES or len(found) > _MAX_ENTRIES:
            raise InvalidRequest(
                f"The context {root} has more than 1 GiB or {_MAX_ENTRIES:,} files. "
                "Leave some out with .dockerignore."
            )
    return found


def _is_kept(rules: list[_Rule], name: str) -> bool:
    names = name.split("/")
    matching = (rule for rule in reversed(rules) if len(rule.parts) in rule.places_after(names))
    return next((rule.includes for rule in matching), True)


def _read_rules(path: Path) -> list[_Rule]:
    rules = []
    for line in read_text(path).split("\n") if path.exists() else ():
        pattern = line.strip().removeprefix("!").strip()
        if pattern and not line.startswith("#"):
            tidy = posixpath.normpath(pattern).lstrip("/").replace("[^", "[!")
            parts = (piece for part in tidy.split("/") for piece in _pieces(part))
            rules.append(_Rule(tuple(parts), line.strip().startswith("!")))
    if len(rules) > _MAX_RULES:
        raise InvalidRequest(f"{path} has more than {_MAX_RULES:,} patterns.")
    return rules


def _pieces(part: str) -> tuple[str, ...]:
    """`**.log` matches at any depth."""
    return ("**", part[1:]) if part.startswith("**") and part != "**" else (part,)


def _check_name(path: Path, name: str) -> None:
    try:
        name.encode()
    except UnicodeEncodeError:
        shown = os.fsencode(path).decode(errors="backslashreplace")
        raise InvalidRequest(f"Cannot upload {shown}: its name is not UTF-8.") from None
