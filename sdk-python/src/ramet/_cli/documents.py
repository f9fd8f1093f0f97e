"""Reads a YAML or JSON file into values that know their place.

Every scalar stays the text that was written, so `no`, `1.10` and `007` are not turned into others.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ramet._errors import InvalidRequest
from ramet._user_files import read_text

MAX_DEPTH = 16
MAX_VALUES = 200_000
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(frozen=True)
class Value:
    content: str | list[Value] | dict[str, Value] | None
    place: str

    def error(self, cause: str) -> InvalidRequest:
        return InvalidRequest(f"{self.place}: {cause}.")

    def text(self) -> str:
        if not isinstance(self.content, str):
            raise self.error("this must be text; put it in quotes")
        return self.content

    def number(self) -> float:
        try:
            number = float(self.text())
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"{self.content!r} is not a number")
        return number

    def integer(self) -> int:
        if not self.number().is_integer():
            raise self.error(f"{self.content!r} is not a whole number")
        return int(self.number())

    def items(self) -> list[Value]:
        if not isinstance(self.content, list):
            raise self.error("this must be a list")
        return self.content

    def texts(self) -> list[str]:
        return [item.text() for item in self.items()]

    def command(self) -> str | list[str]:
        return self.texts() if isinstance(self.content, list) else self.text()

    def text_map(self) -> dict[str, str]:
        return {name: "" if item.content is None else item.text() for name, item in self._named()}

    def fields(self, known: Sequence[str], required: Sequence[str] = ()) -> dict[str, Value]:
        """Leaves out those that are null."""
        for name, item in self._named():
            if name not in known:
                raise item.error(f"{name!r} is not one of {', '.join(known)}")
        given = {name: item for name, item in self._named() if item.content is not None}
        for name in required:
            if name not in given:
                raise self.error(f"{name!r} is missing")
        return given

    def _named(self) -> list[tuple[str, Value]]:
        if not isinstance(self.content, dict):
            raise self.error("this must be a mapping of names to values")
        return list(self.content.items())


def read_document(path: Path) -> Value:
    text = read_text(path)
    try:
        if path.suffix.lower() == ".json":
            plain = json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str)
            return _from_json(plain, f"{path}, $", 0)
        return _YamlReader(path, text).read()
    except json.JSONDecodeError as error:
        raise InvalidRequest(f"{path}, line {error.lineno}: {error.msg}.") from None
    except RecursionError:
        raise InvalidRequest(f"{path}: it nests deeper than {MAX_DEPTH} levels.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = (
            "YAML takes spaces here, not a tab" if "'\\t'" in str(error.problem) else error.problem
        )
        raise InvalidRequest(f"{path}, line {line}: {cause}.") from None
    except yaml.reader.ReaderError as error:
        line = text[: error.position].count("\n") + 1
        raise InvalidRequest(f"{path}, line {line}: it has a control character.") from None


def _from_json(plain: Any, place: str, depth: int) -> Value:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(plain, tuple):
        named: dict[str, Value] = {}
        for name, item in plain:
            _add(named, name, _from_json(item, f"{place}.{name}", depth + 1))
        return Value(named, place)
    if isinstance(plain, list):
        items = (_from_json(item, f"{place}[{at}]", depth + 1) for at, item in enumerate(plain))
        return Value(list(items), place)
    return Value(plain if plain is None or isinstance(plain, str) else json.dumps(plain), place)


def _add(named: dict[str, Value], name: str, item: Value) -> None:
    if name in named:
        raise item.error(f"{name!r} is given twice")
    named[name] = item


class _YamlReader:
    """Works from events, so that a file past the limits is refused before it is all parsed."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._events: Iterator[Any] = yaml.parse(text, yaml.BaseLoader)
        self._anchors: dict[str, tuple[Value, int]] = {}
        self._count = 0

    def read(self) -> Value:
        found = [
            self._value(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)
        ]
        documents = [each for each in found if each.content is not None]
        if len(documents) != 1:
            raise InvalidRequest(f"{self._path} must hold one document, not {len(documents)}.")
        return documents[0]

    def _value(self, event: Any, depth: int) -> Value:
        here = Value(None, f"{self._path}, line {event.start_mark.line + 1}")
        before = self._count
        self._count += 1
        if depth > MAX_DEPTH:
            raise here.error(f"it nests deeper than {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise here.error(f"there is no anchor {event.anchor!r}; put text in quotes")
            value, size = self._anchors[event.anchor]
            self._count += size
        elif event.tag is not None:
            raise here.error("'!' starts a tag in YAML; put the text in quotes")
        else:
            value = Value(self._content(event, depth), here.place)
            if event.anchor:
                self._anchors[event.anchor] = value, self._count - before
        if self._count > MAX_VALUES:
            raise here.error(f"it has more than {MAX_VALUES:,} values")
        return value

    def _content(self, event: Any, depth: int) -> str | list[Value] | dict[str, Value] | None:
        if isinstance(event, yaml.ScalarEvent):
            return None if event.style is None and event.value in _NULLS else str(event.value)
        items = []
        while not isinstance(following := next(self._events), yaml.CollectionEndEvent):
            items.append(self._value(following, depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return items
        named: dict[str, Value] = {}
        for key, item in zip(items[::2], items[1::2], strict=True):
            _add(named, key.text(), Value(item.content, key.place))
        return named
