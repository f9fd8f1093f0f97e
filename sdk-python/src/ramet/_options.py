"""The keyword options of overloaded methods, for type checkers."""

from collections.abc import Mapping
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
