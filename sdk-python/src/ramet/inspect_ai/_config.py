"""What a task says about its sandbox."""

import json
from typing import Literal

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, model_validator


class RametConfig(BaseModel, frozen=True, extra="forbid"):
    """How to set up the sandbox that every sample is a fork of. Inspect's log holds a copy.

    Attributes:
        template: Where to start. Give at most one of this, `image` and `dockerfile`.
            Default `python`.
        image: A container image's name.
        dockerfile: Its path.
        context: The folder that its `COPY` reads. Default the Dockerfile's.
        build_args: Values for its `ARG`.
        registry_auth: By registry, the name of a variable that holds `USER:PASSWORD`.
        vcpus: Default 1.
        memory_mib: Default the template's, or 2,048 for a build.
        disk_mib: Default the template's, or 10,240 for a build.
        files: By path in the sandbox, a local file or folder to upload before `setup`.
        setup: A script for `sh -e`, run once. What it leaves running runs in every sample.
        setup_timeout: Seconds for it.
        setup_user: Who runs it. Default `user`.
        setup_egress: What it may connect to.
        env: Variables for every command.
        user: Who runs commands, and reads and writes files. Default the template's.
        cwd: Where commands and relative paths start. It is created if need be.
        egress: What a sample may connect to: `"open"`, or rules as for `Egress`. Default nothing.
        secrets: By the name of one of this process's variables, the hosts that get its value.
        capacity_timeout: Seconds that a sandbox waits for room. Default 60.
    """

    template: str | None = None
    image: str | None = None
    dockerfile: str | None = None
    context: str | None = None
    build_args: dict[str, str] = Field(default_factory=dict)
    registry_auth: dict[str, str] = Field(default_factory=dict)
    vcpus: PositiveInt | None = None
    memory_mib: PositiveInt | None = None
    disk_mib: PositiveInt | None = None
    files: dict[str, str] = Field(default_factory=dict)
    setup: str | None = None
    setup_timeout: PositiveFloat = 1800.0
    setup_user: str | None = None
    setup_egress: Literal["open"] | list[str] = "open"
    env: dict[str, str] = Field(default_factory=dict)
    user: str | None = None
    cwd: str | None = Field(default=None, pattern="^/")
    egress: Literal["open"] | list[str] = Field(default_factory=list)
    secrets: dict[str, list[str]] = Field(default_factory=dict)
    capacity_timeout: float | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _check_source(self) -> "RametConfig":
        if sum(source is not None for source in (self.template, self.image, self.dockerfile)) > 1:
            raise ValueError("Give only one of template, image and dockerfile.")
        if self.dockerfile is None and (self.context is not None or self.build_args):
            raise ValueError("context and build_args need a dockerfile.")
        return self

    def __hash__(self) -> int:
        # Inspect keeps configurations in sets, and pydantic's own hash fails on a dict.
        return hash(json.dumps(self.model_dump(), sort_keys=True))
