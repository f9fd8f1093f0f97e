"""What `run_code` returns."""

import base64
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Display:
    """One thing that code has shown, such as a table or a figure, in each format that it has."""

    data: dict[str, Any] = field(repr=False)
    """By MIME type, as in a notebook: text, JSON values, and base64 for binary formats."""

    @property
    def text(self) -> str | None:
        """`text/plain`, which nearly everything has."""
        return self.data.get("text/plain")

    @property
    def html(self) -> str | None:
        """`text/html`, as of a data frame. The guest wrote it, so do not trust it."""
        return self.data.get("text/html")

    @property
    def png(self) -> bytes | None:
        """`image/png`, as of a figure."""
        encoded = self.data.get("image/png")
        return None if encoded is None else base64.b64decode(encoded)

    def __repr__(self) -> str:
        return f"<Display {', '.join(self.data)}>"


@dataclass(frozen=True, kw_only=True)
class CodeFailure:
    """Why code did not run to its end. It is a value, and is never raised."""

    name: str
    """The exception's class, or `KernelDied`."""
    value: str
    traceback: str
    """Plain text. Empty if the kernel died."""


@dataclass(frozen=True, kw_only=True)
class CodeResult:
    """What one `run_code` has produced."""

    text: str | None
    """The value of the last expression, as IPython prints it. None if it has none."""
    stdout: str
    stderr: str
    results: list[Display]
    """All that was displayed, and that value, in order."""
    error: CodeFailure | None
    timed_out: bool
    truncated: bool
    """Something was over its limit, and was cut or left out."""
