"""Client for Ramet: self-hosted microVM sandboxes that fork.

from ramet import Ramet

with Ramet() as client, client.sandbox("python") as parent, parent.fork() as child:
    print(child.exec("hostname").stdout)
"""

from ramet._async.client import AsyncRamet
from ramet._async.evaluation import AsyncEvaluation
from ramet._async.run import AsyncRun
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
    SandboxPaused,
    SnapshotNotFound,
    SnapshotUnusable,
    TimedOut,
    Unauthorized,
    Unavailable,
)
from ramet._evaluation_records import (
    Candidate,
    CandidateResult,
    EvaluationEvent,
    EvaluationInfo,
    EvaluationResult,
)
from ramet._records import ExecResult, OutputChunk, SandboxInfo, Snapshot, Template
from ramet._run_records import RunInfo, Step, StepRecord
from ramet._sync.client import Ramet
from ramet._sync.evaluation import Evaluation
from ramet._sync.run import Run
from ramet._sync.sandbox import Sandbox, SandboxList

__all__ = [
    "AsyncEvaluation",
    "AsyncRamet",
    "AsyncRun",
    "AsyncSandbox",
    "AsyncSandboxList",
    "Candidate",
    "CandidateResult",
    "CapacityExceeded",
    "CommandFailed",
    "Conflict",
    "Evaluation",
    "EvaluationEvent",
    "EvaluationInfo",
    "EvaluationResult",
    "ExecResult",
    "FileNotFound",
    "InvalidRequest",
    "NotFound",
    "OutputChunk",
    "Ramet",
    "RametError",
    "Run",
    "RunInfo",
    "Sandbox",
    "SandboxFailed",
    "SandboxFull",
    "SandboxInfo",
    "SandboxList",
    "SandboxNotFound",
    "SandboxPaused",
    "Snapshot",
    "SnapshotNotFound",
    "SnapshotUnusable",
    "Step",
    "StepRecord",
    "Template",
    "TimedOut",
    "Unauthorized",
    "Unavailable",
]

# Tracebacks and pickles then name the public path, which lasts when private modules move.
for _name in __all__:
    globals()[_name].__module__ = __name__
