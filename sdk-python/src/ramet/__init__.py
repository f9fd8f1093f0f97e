"""Client for Ramet: self-hosted microVM sandboxes that fork.

from ramet import Ramet

with Ramet() as client, client.sandbox("python") as parent, parent.fork() as child:
    print(child.exec("hostname").stdout)
"""

from ramet._async.client import AsyncRamet
from ramet._async.sandbox import AsyncSandbox, AsyncSandboxList
from ramet._errors import (
    CapacityExceeded,
    CommandFailed,
    Conflict,
    FileNotFound,
    InvalidRequest,
    NotFound,
    RametError,
    SandboxFailed,
    SandboxFull,
    SandboxNotFound,
    Unauthorized,
    Unavailable,
)
from ramet._records import ExecResult, OutputChunk, SandboxInfo, Template
from ramet._sync.client import Ramet
from ramet._sync.sandbox import Sandbox, SandboxList

__all__ = [
    "AsyncRamet",
    "AsyncSandbox",
    "AsyncSandboxList",
    "CapacityExceeded",
    "CommandFailed",
    "Conflict",
    "ExecResult",
    "FileNotFound",
    "InvalidRequest",
    "NotFound",
    "OutputChunk",
    "Ramet",
    "RametError",
    "Sandbox",
    "SandboxFailed",
    "SandboxFull",
    "SandboxInfo",
    "SandboxList",
    "SandboxNotFound",
    "Template",
    "Unauthorized",
    "Unavailable",
]

# Tracebacks and pickles then name the public path, which lasts when private modules move.
for _name in __all__:
    globals()[_name].__module__ = __name__
