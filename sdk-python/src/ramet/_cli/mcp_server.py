"""Sandboxes as tools for an agent. Each tool's docstring is what the model reads."""

import functools
import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, Literal, ParamSpec, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ImageContent, TextContent, ToolAnnotations
from pydantic import BaseModel, ConfigDict

from ramet import _file_calls
from ramet._cli.arguments import sandbox_infos
from ramet._errors import RametError
from ramet._evaluation_records import Candidate
from ramet._records import ExecResult
from ramet._sync.client import Ramet

_P = ParamSpec("_P")
_T = TypeVar("_T")

# A model's context is small, so it gets the two ends of anything longer.
_MAX_CHARACTERS = 30_000
_MAX_CANDIDATE_CHARACTERS = 2_000
_MAX_FILE_BYTES = 16 * 1024 * 1024
_MAX_ENTRIES = 1000
_MAX_IMAGES = 8
_IMAGE_TYPES = ("image/png", "image/jpeg")
_DESTRUCTIVE = ("exec", "run_code", "write_file", "edit_file", "rollback", "destroy")
_INSTRUCTIONS = (
    "Each sandbox is a Linux VM of your own. Set one up once, then fork it, with its memory and "
    "processes, to try several things; or take a snapshot before a risky step and roll back. "
    "A `sandbox` is an id or a name, and paths start at /workspace. Destroy what is done with."
)


class Attempt(BaseModel):
    """One candidate: its files are written, and then its shell command runs."""

    model_config = ConfigDict(extra="forbid")

    name: str
    files: dict[str, str] | None = None
    env: dict[str, str] | None = None
    command: str | None = None


class Tools:
    def __init__(self, client: Ramet) -> None:
        self._client = client

    def create_sandbox(self, template: str = "base", name: str | None = None) -> dict[str, Any]:
        """Starts a sandbox. `base` has a shell, git and curl; `python` adds Python and pytest."""
        return {"sandbox_id": self._client.sandbox(template, name=name).sandbox_id}

    def list_sandboxes(self) -> dict[str, Any]:
        """Lists the newest 1,000 sandboxes."""
        fields = ("sandbox_id", "name", "state", "template", "parent_id")
        infos = sandbox_infos(self._client)[-_MAX_ENTRIES:]
        return {"sandboxes": [{name: getattr(info, name) for name in fields} for info in infos]}

    def exec(
        self, sandbox: str, command: str, cwd: str | None = None, timeout: float = 600
    ) -> dict[str, Any]:
        """Runs a shell command, for `timeout` seconds at most.

        Start a server with `>log 2>&1 &`.
        """
        result = self._client.get(sandbox).exec(command, cwd=cwd, timeout=timeout)
        return _outcome(result, _MAX_CHARACTERS)

    def run_code(self, sandbox: str, code: str, timeout: float = 600) -> CallToolResult:
        """Runs Python as a notebook cell, in a `python` sandbox, and returns what it shows.

        Variables stay between calls, and go into forks and snapshots. `%pip install` adds packages.
        After `timeout` seconds the code is interrupted.
        """
        result = self._client.get(sandbox).run_code(code, timeout=timeout)
        shown = "\n".join(each.text or repr(each) for each in result.results)
        error = result.error and (result.error.traceback or result.error.value)
        texts = {"stdout": result.stdout, "stderr": result.stderr, "results": shown, "error": error}
        summary = {name: text and _ends(text, _MAX_CHARACTERS) for name, text in texts.items()}
        flags = {name: True for name in ("timed_out", "truncated") if getattr(result, name)}
        images = [
            ImageContent(data=each.data[kind], mime_type=kind)
            for each in result.results
            for kind in [kind for kind in _IMAGE_TYPES if kind in each.data][:1]
        ]
        report = TextContent(text=json.dumps(summary | flags))
        return CallToolResult(content=[report, *images[:_MAX_IMAGES]])

    def read_file(self, sandbox: str, path: str, first_line: int = 1, lines: int = 2000) -> str:
        """Reads some lines of a text file."""
        if first_line < 1 or lines < 1:
            raise ToolError("first_line and lines must be 1 or more.")
        every = self._text(sandbox, path).splitlines(keepends=True)
        rest = len(every) - (first_line - 1 + lines)
        text = _ends("".join(every[first_line - 1 :][:lines]), _MAX_CHARACTERS)
        return text + (f"[{rest} more lines]" if rest > 0 else "")

    def write_file(self, sandbox: str, path: str, content: str) -> str:
        """Creates or replaces a file, and creates its folders."""
        self._client.get(sandbox).write_file(path, content)
        return f"Wrote {path}."

    def edit_file(self, sandbox: str, path: str, old: str, new: str) -> str:
        """Replaces the text `old`, which must occur exactly once, with `new`."""
        text = self._text(sandbox, path)
        if (count := text.count(old)) != 1 or not old:
            raise ToolError(f"`old` must occur once in {path}, and occurs {count} times.")
        return self.write_file(sandbox, path, text.replace(old, new))

    def list_files(self, sandbox: str, path: str = ".") -> dict[str, Any]:
        """Lists the first 1,000 entries of a folder."""
        first_page = _file_calls.entries(self._client.get(sandbox).sandbox_id, path)
        page = self._client._connection.send(first_page)
        shown = [{"name": it.name, "type": it.type, "size": it.size} for it in page.items]
        return {"entries": shown, "has_more": page.next_cursor is not None}

    def fork(self, sandbox: str, count: int = 1) -> dict[str, Any]:
        """Copies a sandbox as it is, with its memory, running processes and disk."""
        return {"sandbox_ids": [each.sandbox_id for each in self._client.get(sandbox).fork(count)]}

    def snapshot(self, sandbox: str, name: str | None = None) -> dict[str, Any]:
        """Stores a sandbox as it is, for `rollback`."""
        return {"snapshot_id": self._client.get(sandbox).snapshot(name).snapshot_id}

    def rollback(self, sandbox: str, snapshot_id: str) -> str:
        """Puts a sandbox back to a snapshot. What it has done since is lost."""
        self._client.get(sandbox).rollback(snapshot_id)
        return f"{sandbox} is back at {snapshot_id}."

    def destroy(self, sandbox: str) -> str:
        """Ends a sandbox. Its forks and snapshots stay."""
        self._client.get(sandbox).destroy()
        return f"{sandbox} is destroyed."

    def best_of(
        self,
        sandbox: str,
        candidates: list[Attempt],
        judge: str | None = None,
        score: str | None = None,
        strategy: Literal["highest", "lowest", "first_pass", "all"] = "highest",
        candidate_timeout: float = 600,
    ) -> dict[str, Any]:
        """Tries each candidate in a fork, and keeps the winner's as a sandbox.

        One passes if its command and then the shell command `judge` exit with 0. `score` is a shell
        command that prints a number.
        """
        tries = [Candidate(**each.model_dump()) for each in candidates]
        result = self._client.best_of(
            sandbox, tries, judge, score, strategy, candidate_timeout=candidate_timeout
        ).result()
        ranking = [
            {
                name: getattr(each, name)
                for name in ("name", "status", "score", "reason", "sandbox_id")
            }
            | {
                name: ended and _outcome(ended, _MAX_CANDIDATE_CHARACTERS)
                for name, ended in (("command", each.command), ("judge", each.judge))
            }
            for each in result.candidates
        ]
        winner = result.winner
        diff = winner and _ends(winner.diff, _MAX_CHARACTERS)
        return {"winner": winner and winner.name, "diff": diff, "candidates": ranking}

    def _text(self, sandbox: str, path: str) -> str:
        try:
            return self._client.get(sandbox).read_file(path, max_bytes=_MAX_FILE_BYTES).decode()
        except UnicodeDecodeError:
            raise ToolError(f"{path} is not UTF-8 text. Use exec on it.") from None


def serve() -> None:
    server = MCPServer(
        "ramet", instructions=_INSTRUCTIONS, version=version("ramet"), log_level="WARNING"
    )
    with Ramet() as client:
        tools = Tools(client)
        for name in (name for name in vars(Tools) if not name.startswith("_")):
            hints = ToolAnnotations(
                read_only_hint=name.startswith(("list_", "read_")),
                destructive_hint=name in _DESTRUCTIVE,
            )
            server.tool(annotations=hints)(_explaining(getattr(tools, name)))
        server.run()


def _explaining(tool: Callable[_P, _T]) -> Callable[_P, _T]:
    """The protocol's SDK keeps the message of any other error from the model."""

    @functools.wraps(tool)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return tool(*args, **kwargs)
        except RametError as error:
            raise ToolError(f"{error.code}: {error}") from error

    return call


def _outcome(result: ExecResult, most: int) -> dict[str, Any]:
    flags = {name: True for name in ("timed_out", "out_of_memory") if getattr(result, name)}
    output = {"stdout": _ends(result.stdout, most), "stderr": _ends(result.stderr, most)}
    return {"exit_code": result.exit_code, **output, **flags}


def _ends(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most} characters left out]\n{text[-most // 2 :]}"
