import inspect
from importlib import resources

import pytest

import generate_sync
import ramet

ERRORS = {
    *("RametError", "InvalidRequest", "Unauthorized", "NotFound", "SandboxNotFound"),
    *("FileNotFound", "SandboxFailed", "SandboxFull", "CommandFailed", "Conflict"),
    *("CapacityExceeded", "Unavailable", "SandboxPaused", "SnapshotNotFound", "SnapshotUnusable"),
    *("TimedOut", "QuotaExceeded", "RateLimited", "BuildFailed"),
}
RECORDS = {
    *("ExecResult", "OutputChunk", "SandboxInfo", "Template", "TemplateBuildInfo", "Snapshot"),
    *("Candidate", "CandidateResult", "EvaluationEvent", "EvaluationInfo", "EvaluationResult"),
    *("Step", "StepRecord", "RunInfo"),
    *("Egress", "Secret", "SecretInfo", "Denial", "Preview", "SandboxToken"),
    *("Usage", "UsageFigures", "Quota", "Resources", "AuditEvent"),
    *("ProcessInfo", "FileInfo", "FileEvent"),
    *("CodeResult", "CodeFailure", "Display"),
}
MEMBERS = {
    "Ramet": {
        *("sandbox", "get", "list", "templates", "close"),
        *("restore", "get_snapshot", "snapshots", "delete_snapshot"),
        *("build_template", "start_template_build", "template_build", "template_builds"),
        *("name_template", "delete_template", "clear_build_cache"),
        *("best_of", "evaluation", "evaluations", "start_run", "run", "runs"),
        *("current", "usage", "quota", "audit", "store_secret", "rotate_signing_key"),
    },
    "Sandbox": {
        *("sandbox_id", "token", "info", "fork", "destroy", "exec", "write_file", "read_file"),
        *("snapshot", "rollback", "pause", "resume", "update"),
        *("denials", "expose", "unexpose", "previews", "issue_token"),
        *("spawn", "process", "processes", "upload", "download"),
        *("list_files", "stat", "move", "remove", "watch"),
        *("run_code", "interrupt_code"),
    },
    "Process": {
        *("process_id", "info", "output", "wait", "write_stdin", "close_stdin", "resize", "kill")
    },
    "Watch": {"events", "close"},
    "SandboxList": set(),
    "TemplateBuild": {"build_id", "info", "logs", "result", "cancel"},
    "Evaluation": {"evaluation_id", "info", "events", "result", "candidates", "cancel", "delete"},
    "Run": {"run_id", "info", "step", "submit", "steps", "sandbox", "finish", "cancel", "delete"},
}


def public(namespace):
    inherited = dir(list) if isinstance(namespace, type) and issubclass(namespace, list) else ()
    return {name for name in dir(namespace) if not name.startswith("_")} - set(inherited)


def test_exports_are_exactly_these():
    expected = ERRORS | RECORDS | set(MEMBERS) | {f"Async{name}" for name in MEMBERS}
    assert set(ramet.__all__) == public(ramet) == expected


def test_errors_form_one_tree():
    assert all(issubclass(getattr(ramet, name), ramet.RametError) for name in ERRORS)


def test_package_is_marked_as_typed():
    assert (resources.files("ramet") / "py.typed").is_file()


@pytest.mark.parametrize("name", MEMBERS)
def test_both_clients_have_the_same_documented_members(name):
    blocking, asynchronous = getattr(ramet, name), getattr(ramet, f"Async{name}")
    assert public(blocking) == public(asynchronous) == MEMBERS[name]
    for member in MEMBERS[name]:
        twins = getattr(blocking, member), getattr(asynchronous, member)
        assert all(twin.__doc__ for twin in twins)
        if callable(twins[0]):
            first, second = (str(inspect.signature(twin)).partition(" -> ")[0] for twin in twins)
            assert first == second.replace("Async", "").replace("._async.", "._sync.")


@pytest.mark.parametrize("module", generate_sync.MODULES)
def test_blocking_client_is_current(module):
    committed = (generate_sync.PACKAGE / "_sync" / module).read_text(encoding="utf-8")
    assert committed == generate_sync.generate(module), "Run: python sdk-python/generate_sync.py"
