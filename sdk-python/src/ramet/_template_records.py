"""The values that builds return."""

from dataclasses import dataclass
from datetime import datetime

from ramet._errors import RametError


@dataclass(frozen=True, kw_only=True)
class TemplateBuildInfo:
    """A build as it is now."""

    build_id: str
    name: str
    """Of the template."""
    state: str
    """`running`, `succeeded`, `failed` or `cancelled`."""
    error: RametError | None
    created_at: datetime
    finished_at: datetime | None
