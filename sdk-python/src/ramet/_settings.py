"""Finds the server and the key: argument, then environment, then `$RAMET_HOME/client.env`."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import httpx
from dotenv import dotenv_values

from ramet import _arguments
from ramet._errors import InvalidRequest

DEFAULT_URL = "http://127.0.0.1:7263"
_URL = "RAMET_URL"
_API_KEY = "RAMET_API_KEY"


@dataclass(frozen=True)
class Settings:
    url: str
    """Normalised, with no slash at the end."""
    api_key: str | None = field(repr=False)


def load(url: object, api_key: object) -> Settings:
    path = _settings_file()
    # A caller who gives both settings does not depend on the file, even on a broken one.
    stored = cache(lambda: _read(path))

    def stored_url() -> str:
        return _check_url(f"{_URL} in {path}", stored().get(_URL) or DEFAULT_URL)

    if url is not None:
        server = _check_url("url", url)
    elif os.environ.get(_URL):
        server = _check_url(_URL, os.environ[_URL])
    else:
        server = stored_url()

    # An empty argument means no key. Falling back would hand out more rights than were asked for.
    if api_key is not None:
        return Settings(server, _check_key("api_key", api_key))
    if os.environ.get(_API_KEY):
        return Settings(server, _check_key(_API_KEY, os.environ[_API_KEY]))
    if server == stored_url():
        return Settings(server, _check_key(f"{_API_KEY} in {path}", stored().get(_API_KEY) or ""))
    return Settings(server, None)


def operator_key() -> str | None:
    """As the tenant's key does, the stored one goes only to the server that wrote it."""
    if given := os.environ.get("RAMET_OPERATOR_KEY"):
        return given
    path = _settings_file()
    stored_url = _read(path).get(_URL)
    with suppress(OSError):
        if stored_url and _check_url(f"{_URL} in {path}", stored_url) == load(None, "").url:
            return (path.parent / "secrets" / "operator-key").read_text()
    return None


def _settings_file() -> Path:
    home = os.environ.get("RAMET_HOME") or "~/.ramet"
    # Path.expanduser raises for a user with no home folder, as in many containers.
    return Path(os.path.expanduser(home), "client.env")  # noqa: PTH111


def _read(path: Path) -> dict[str, str | None]:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            values = dotenv_values(stream=stream, interpolate=False)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InvalidRequest(
            f"Cannot read {path}: {error.strerror}. Mend it, or set {_URL} and {_API_KEY}."
        ) from None
    except UnicodeDecodeError:
        raise InvalidRequest(f"Cannot read {path}: save it as UTF-8.") from None
    # If a misspelt line meant the default URL, the key would go to a server that it is not for.
    if values and not values.get(_URL):
        raise InvalidRequest(f"{path} has no line {_URL}=<the server that its key is for>.")
    return values


def _check_url(source: str, value: object) -> str:
    expected = f"{source} must be an http or https URL such as {DEFAULT_URL}"
    try:
        url = httpx.URL(_arguments.text(source, value).strip())
    except httpx.InvalidURL:
        raise InvalidRequest(f"{expected}.") from None
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) <= 65535:
        raise InvalidRequest(f"{expected}.")
    if url.userinfo or url.query or url.fragment:
        raise InvalidRequest(f"{expected}, with no user, password, query or fragment.")
    return str(url).rstrip("/?#")


def _check_key(source: str, value: object) -> str | None:
    key = _arguments.text(source, value).strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InvalidRequest(f"{source} has a space or a character that no key has. Copy it again.")
    return key or None
