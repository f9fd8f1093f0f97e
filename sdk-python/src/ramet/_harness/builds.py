"""Template builds on a harness's behalf."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress

import anyio

from ramet import AsyncTemplateBuild, RametError

# A container has no limits unless it is given some, so its tasks expect more than Ramet's defaults.
DEFAULT_MEMORY_MIB, DEFAULT_DISK_MIB = 2048, 10240

_CANCEL_SECONDS = 30


def logins(variables: Mapping[str, str]) -> dict[str, tuple[str, str]] | None:
    """A harness logs its settings, so they only name the variable that has each login."""
    found = {}
    for registry, variable in variables.items():
        user, colon, password = os.environ.get(variable, "").partition(":")
        if not colon:
            # Not quoted, since it may be the login itself.
            raise ValueError(
                f"registry_auth for {registry} must name a variable that holds USER:PASSWORD."
            )
        found[registry] = user, password
    return found or None


async def finish(build: AsyncTemplateBuild, log: Callable[[str], object]) -> None:
    """Waits for success, and cancels the build if the caller is cancelled."""
    try:
        async for text in build.logs():
            log(text.rstrip())
        await build.result()
    except anyio.get_cancelled_exc_class():
        with anyio.move_on_after(_CANCEL_SECONDS, shield=True), suppress(RametError):
            await build.cancel()
        raise
