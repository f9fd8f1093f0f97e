"""Client for Ramet: self-hosted microVM sandboxes that fork.

from ramet import Ramet

with Ramet() as client, client.sandbox("python") as parent, parent.fork() as child:
    print(child.exec("hostname").stdout)
"""

from ramet._async.client import AsyncRamet
from ramet._async.evaluation import AsyncEvaluation
from ramet._async.process import AsyncProcess
from ramet._async.run import AsyncRun
from ramet._async.sandbox import AsyncSandbox, AsyncSandboxList
from ramet._async.templates import AsyncTemplateBuild
from ramet._async.watch import AsyncWatch
from ramet._code_records import CodeFailure, CodeResult, Display
from ramet._egress import Egress
from ramet._errors import (
    BuildFailed,
    CapacityExceeded,
    CommandFailed,
    Conflict,
    FileNotFound,
    InvalidRequest,
    NotFound,
    QuotaExceeded,
    RametError,
    RateLimited,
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
from ramet._records import (
    ExecResult,
    FileEvent,
    FileInfo,
    OutputChunk,
    ProcessInfo,
    Snapshot,
    Template,
)
from ramet._run_records import RunInfo, Step, StepRecord
from ramet._sandbox_records import Denial, Preview, SandboxInfo, SandboxToken, SecretInfo
from ramet._secrets import Secret
from ramet._sync.client import Ramet
from ramet._sync.evaluation import Evaluation
from ramet._sync.process import Process
from ramet._sync.run import Run
from ramet._sync.sandbox import Sandbox, SandboxList
from ramet._sync.templates import TemplateBuild
from ramet._sync.watch import Watch
from ramet._template_records import TemplateBuildInfo
from ramet._tenant_records import AuditEvent, Quota, Resources, Usage, UsageFigures

__all__ = [
    "AsyncEvaluation",
    "AsyncProcess",
    "AsyncRamet",
    "AsyncRun",
    "AsyncSandbox",
    "AsyncSandboxList",
    "AsyncTemplateBuild",
    "AsyncWatch",
    "AuditEvent",
    "BuildFailed",
    "Candidate",
    "CandidateResult",
    "CapacityExceeded",
    "CodeFailure",
    "CodeResult",
    "CommandFailed",
    "Conflict",
    "Denial",
    "Display",
    "Egress",
    "Evaluation",
    "EvaluationEvent",
    "EvaluationInfo",
    "EvaluationResult",
    "ExecResult",
    "FileEvent",
    "FileInfo",
    "FileNotFound",
    "InvalidRequest",
    "NotFound",
    "OutputChunk",
    "Preview",
    "Process",
    "ProcessInfo",
    "Quota",
    "QuotaExceeded",
    "Ramet",
    "RametError",
    "RateLimited",
    "Resources",
    "Run",
    "RunInfo",
    "Sandbox",
    "SandboxFailed",
    "SandboxFull",
    "SandboxInfo",
    "SandboxList",
    "SandboxNotFound",
    "SandboxPaused",
    "SandboxToken",
    "Secret",
    "SecretInfo",
    "Snapshot",
    "SnapshotNotFound",
    "SnapshotUnusable",
    "Step",
    "StepRecord",
    "Template",
    "TemplateBuild",
    "TemplateBuildInfo",
    "TimedOut",
    "Unauthorized",
    "Unavailable",
    "Usage",
    "UsageFigures",
    "Watch",
]

# Tracebacks and pickles then name the public path, which lasts when private modules move.
for _name in __all__:
    globals()[_name].__module__ = __name__
