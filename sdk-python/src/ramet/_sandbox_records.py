"""What the server says about one sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ramet._egress import Egress


@dataclass(frozen=True, kw_only=True)
class SecretInfo:
    """A sandbox's secret, without its value."""

    hosts: tuple[str, ...]
    placeholder: str
    """What the guest's variable holds."""


@dataclass(frozen=True, kw_only=True)
class SandboxInfo:
    """A sandbox as the server saw it at one moment."""

    sandbox_id: str
    name: str | None
    state: str
    """`creating`, `running`, `pausing`, `paused`, `resuming`, `failed` or `destroyed`.

    A newer server may have others.
    """
    reason: str | None
    """Why the sandbox failed."""
    template: str
    parent_id: str | None
    """The sandbox that this one was forked from."""
    host_id: str | None
    vmm: str | None
    """`firecracker` or `qemu`."""
    vmm_reason: str | None
    """Why the host runs that VMM. None unless the sandbox runs and its host answers."""
    vcpus: int
    memory_mib: int
    disk_mib: int
    labels: Mapping[str, str]
    created_at: datetime
    shared_memory_bytes: int | None
    """Guest memory that relatives share. None unless the sandbox runs and its host answers."""
    private_memory_bytes: int | None
    """Guest memory that this sandbox alone holds. None whenever the shared figure is."""
    snapshot_id: str | None = None
    """The snapshot that this one was restored from."""
    idle_timeout: float | None = None
    max_lifetime: float | None = None
    auto_resume: bool | None = None
    # `==` and `repr` leave the rest out, so that a record which a program builds or has
    # stored without them still matches the server's.
    egress: Egress | None = field(default=None, compare=False, repr=False)
    """None, like the next two, from a server whose sandboxes have no network."""
    secrets: Mapping[str, SecretInfo] | None = field(default=None, compare=False, repr=False)
    api_access: bool | None = field(default=None, compare=False, repr=False)
    absent_memory_bytes: int | None = field(default=None, compare=False, repr=False)
    """The part of the shared figure that is not in the host's RAM: spilled, or not loaded yet.

    None whenever the shared figure is, and from a server that does not report it.
    """
    page_faults: int | None = field(default=None, compare=False, repr=False)
    """Faults on absent pages that its VM has had since hostd started. None when the above is."""

    def __post_init__(self) -> None:
        # Likewise `vars` lists them only if they were given. The class has their defaults.
        for name in ("egress", "secrets", "api_access", "absent_memory_bytes", "page_faults"):
            if getattr(self, name) is None:
                object.__delattr__(self, name)


@dataclass(frozen=True, kw_only=True)
class Denial:
    """Attempts at one destination that the sandbox's policy stopped."""

    protocol: str
    """`dns`, `tcp`, `udp`, `icmp`, `https` or `other`."""
    host: str
    """A name or an address, as the guest gave it."""
    port: int | None
    reason: str
    """`not_allowed`, `closed_range` or `host_mismatch`."""
    count: int
    last_at: datetime


@dataclass(frozen=True, kw_only=True)
class Preview:
    """A port of a sandbox that a browser can open."""

    port: int
    url: str = field(repr=False)
    """Unless the preview is public, this carries its credential."""
    public: bool
    wake: bool
    """A request resumes the sandbox if it is paused."""
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class SandboxToken:
    """A credential for one sandbox, and not for its forks."""

    token: str = field(repr=False)
    """Works as an `api_key`."""
    scopes: tuple[str, ...]
    expires_at: datetime
