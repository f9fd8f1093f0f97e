"""The keyword options of methods that pass them on, for type checkers."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from ramet._egress import Egress
from ramet._secrets import Secret


class ForkOptions(TypedDict, total=False):
    name: str | None
    env: Mapping[str, str] | None
    labels: Mapping[str, str] | None
    idle_timeout: float | None
    max_lifetime: float | None
    auto_resume: bool | None
    egress: Egress | None
    secrets: Mapping[str, Secret | str] | None
    api_access: bool | None
    capacity_timeout: float | None
    idempotency_key: str | None


class RestoreOptions(ForkOptions, total=False):
    disk_only: bool | None


class BuildOptions(TypedDict, total=False):
    build_args: Mapping[str, str] | None
    target: str | None
    registry_auth: Mapping[str, tuple[str, str] | str] | None
    start: str | Sequence[str] | None
    ready: str | Sequence[str] | None
    ready_timeout: float | None
    vcpus: int | None
    memory_mib: int | None
    disk_mib: int | None
    egress: Egress | None
    secrets: Mapping[str, Secret | str] | None
    no_cache: bool | None
    timeout: float | None
    idempotency_key: str | None
