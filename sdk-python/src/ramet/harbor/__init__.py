"""An environment for Harbor: `harbor run --env ramet.harbor:RametEnvironment`."""

from ramet.harbor._environment import RametEnvironment

__all__ = ["RametEnvironment"]
