"""The sandbox provider `ramet` for Inspect AI, which finds it by entry point."""

from ramet.inspect_ai._config import RametConfig
from ramet.inspect_ai._provider import RametSandboxEnvironment

__all__ = ["RametConfig", "RametSandboxEnvironment"]
