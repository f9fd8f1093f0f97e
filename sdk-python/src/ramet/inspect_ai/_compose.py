"""Reads a Compose file of one service. What a sandbox cannot honour is refused by name."""

import math
import os
import re
import shlex
from pathlib import PurePath
from typing import Any

from inspect_ai.util import ComposeConfig

from ramet.inspect_ai._config import RametConfig

_READ = {
    *("image", "build", "command", "entrypoint", "healthcheck", "environment", "user"),
    *("working_dir", "network_mode", "cpus", "mem_limit", "deploy"),
}
# A VM of its own needs none of these, or has what they ask for.
_IGNORED = {
    *("init", "tty", "stdin_open", "stop_grace_period", "restart", "pull_policy", "expose"),
    *("privileged", "cap_add", "mem_reservation", "shm_size"),
}
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_COMMAND_LOG = "/tmp/ramet-service.log"


def from_compose(compose: ComposeConfig) -> RametConfig:
    """The fields under a top-level `x-ramet` are laid over the service's."""
    if len(compose.services) != 1:
        names = ", ".join(compose.services) or "none"
        raise ValueError(f"A Ramet sandbox is one service, and the Compose file has: {names}.")
    (only,) = compose.services.values()
    given = only.model_dump(exclude_none=True, by_alias=True)
    unread = (key for key in given if key not in _READ | _IGNORED and not key.startswith("x-"))
    if refused := sorted(unread):
        raise ValueError(f"A Ramet sandbox has nothing like Compose's {', '.join(refused)}.")
    service = _without_variables({key: given[key] for key in _READ & given.keys()})
    egress = _egress(service.get("network_mode", "bridge"))
    fields = {
        **_source(service),
        **_sizes(service),
        "env": _environment(service.get("environment", {})),
        "user": service.get("user"),
        "cwd": service.get("working_dir"),
        "setup": _setup(service),
        "setup_egress": egress,
        "egress": egress,
    }
    overrides = compose.extensions.get("x-ramet", {})
    if not isinstance(overrides, dict):
        raise ValueError("x-ramet must hold fields of RametConfig.")
    return RametConfig.model_validate(fields | overrides)


def _without_variables(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_variables(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_variables(each) for each in value]
    if not isinstance(value, str):
        return value
    if found := re.search(r"\$\{?[A-Za-z_]\w*\}?", value.replace("$$", "")):
        raise ValueError(
            f"Compose's variables, such as {found[0]}, are not filled in. "
            "Give each sample a RametConfig, or write $$ for a dollar sign."
        )
    return value.replace("$$", "$")


def _source(service: dict[str, Any]) -> dict[str, object]:
    build = service.get("build")
    if build is None:
        if "image" not in service:
            raise ValueError("The Compose service needs an image or a build.")
        return {"image": service["image"]}
    build = {"context": build} if isinstance(build, str) else build
    context = build.get("context", ".")
    dockerfile = PurePath(context, build.get("dockerfile", "Dockerfile"))
    return {"context": context, "dockerfile": str(dockerfile)}


def _sizes(service: dict[str, Any]) -> dict[str, object]:
    resources = service.get("deploy", {}).get("resources", {})
    if resources.get("reservations", {}).get("devices"):
        raise ValueError("A Ramet sandbox has no GPU or other devices of the host.")
    limits = resources.get("limits", {})
    cpus = limits.get("cpus", service.get("cpus"))
    memory = limits.get("memory", service.get("mem_limit"))
    return {
        "vcpus": math.ceil(float(cpus or 0)) or None,
        "memory_mib": None if memory is None else _mib(memory),
    }


def _mib(size: str) -> int:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]?)i?b?", size.lower())):
        raise ValueError(f"The memory limit {size!r} is no size such as 512m or 2g.")
    return math.ceil(float(found[1]) * _UNITS[found[2]] / _UNITS["m"])


def _egress(network_mode: str) -> str | list[str]:
    if network_mode not in ("none", "bridge"):
        raise ValueError(f"network_mode can be none or bridge, but not {network_mode!r}.")
    return [] if network_mode == "none" else "open"


def _environment(given: list[str] | dict[str, str | None]) -> dict[str, str]:
    """A name without a value takes this process's, as in Compose."""
    if isinstance(given, list):
        parts = (entry.partition("=") for entry in given)
        given = {name: value if equals else None for name, equals, value in parts}
    values = {name: os.environ.get(name) if it is None else it for name, it in given.items()}
    return {name: value for name, value in values.items() if value is not None}


def _setup(service: dict[str, Any]) -> str | None:
    lines = []
    if command := _words(service.get("entrypoint", [])) + _words(service.get("command", [])):
        lines.append(f"{shlex.join(command)} >{_COMMAND_LOG} 2>&1 &")
    test = service.get("healthcheck", {}).get("test") or ["NONE"]
    kind, *words = ["CMD-SHELL", test] if isinstance(test, str) else test
    if kind not in ("NONE", "CMD", "CMD-SHELL"):
        raise ValueError(f"A healthcheck's test starts with CMD, CMD-SHELL or NONE, not {kind!r}.")
    if kind != "NONE":
        check = words if kind == "CMD" else ["/bin/sh", "-c", " ".join(words)]
        lines.append(f"until {shlex.join(check)}; do sleep 1; done")
    return "\n".join(lines) or None


def _words(command: str | list[str]) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else command
