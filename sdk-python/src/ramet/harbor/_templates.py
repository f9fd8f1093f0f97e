"""A task's template, which is built once however many trials ask for it."""

import asyncio
import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from ramet import AsyncRamet
from ramet._harness import builds

# Part of each name's digest. Raise it when the same task must give another template.
_RECIPE_VERSION = 1

_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
_forced: set[str] = set()


@dataclass(frozen=True, kw_only=True)
class Recipe:
    task: str
    folder: Path
    content_id: str
    """Harbor's digest of the folder."""
    image: str | None
    """None to build the folder's Dockerfile."""
    vcpus: int
    memory_mib: int
    disk_mib: int

    def name(self) -> str:
        source = self.image or [self.content_id, _modes_and_links(self.folder)]
        inputs = [_RECIPE_VERSION, source, self.vcpus, self.memory_mib, self.disk_mib]
        digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:24]
        return f"harbor-{re.sub(r'[^A-Za-z0-9._-]', '-', self.task)[:64]}-{digest}"


async def ensure_template(
    client: AsyncRamet,
    recipe: Recipe,
    registry_auth: Mapping[str, str],
    log: Callable[[str], object],
    *,
    force: bool,
) -> str:
    """Returns its name. `force` builds it afresh, once in this process."""
    name = await asyncio.to_thread(recipe.name)
    async with _turns.setdefault(name, asyncio.Lock()):
        is_due = force and name not in _forced
        if is_due or all(template.name != name for template in await client.templates()):
            build = await client.start_template_build(
                name,
                context=None if recipe.image else recipe.folder,
                image=recipe.image,
                registry_auth=builds.logins(registry_auth),
                vcpus=recipe.vcpus,
                memory_mib=recipe.memory_mib,
                disk_mib=recipe.disk_mib,
                no_cache=force,
            )
            await builds.finish(build, log)
            if force:
                _forced.add(name)
    return name


def _modes_and_links(folder: Path) -> list[tuple[str, str]]:
    """What `COPY` keeps and Harbor's digest leaves out."""
    found = []
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            found.append((name, os.fspath(path.readlink())))
        elif path.is_file() and path.stat().st_mode & 0o111:
            found.append((name, ""))
    return sorted(found)
