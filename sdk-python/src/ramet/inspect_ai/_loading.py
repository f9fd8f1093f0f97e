"""Turns each form of a task's sandbox configuration into a `RametConfig`."""

from pathlib import Path

import yaml
from inspect_ai.util import (
    ComposeConfig,
    SandboxEnvironmentConfigType,
    is_compose_yaml,
    is_dockerfile,
    parse_compose_yaml,
)

from ramet.inspect_ai._compose import from_compose
from ramet.inspect_ai._config import RametConfig

# In the order in which Inspect looks for them beside a task.
CONFIG_FILES = [
    "ramet.yaml",
    "compose.yaml",
    "compose.yml",
    "docker-compose.yaml",
    "docker-compose.yml",
    "Dockerfile",
]


def load(given: SandboxEnvironmentConfigType | None) -> RametConfig:
    """Local paths in the result are absolute."""
    if given is None:
        return RametConfig()
    if isinstance(given, RametConfig):
        return _anchored(given, Path.cwd())
    if isinstance(given, ComposeConfig):
        return _anchored(from_compose(given), Path.cwd())
    if not isinstance(given, str):
        raise TypeError(f"The ramet sandbox takes a RametConfig, not a {type(given).__name__}.")
    path = Path(given).absolute()
    if is_dockerfile(given):
        return RametConfig(dockerfile=str(path))
    if path.suffix not in (".yaml", ".yml"):
        # Inspect makes a path of a template's name if the task's folder has such an entry.
        return RametConfig(template=path.name if path.exists() else given)
    try:
        if is_compose_yaml(given):
            return _anchored(from_compose(parse_compose_yaml(given)), path.parent)
        fields = yaml.safe_load(path.read_bytes())
        return _anchored(RametConfig.model_validate({} if fields is None else fields), path.parent)
    except (ValueError, yaml.YAMLError) as error:
        raise ValueError(f"Cannot use {path}: {error}") from None


def _anchored(config: RametConfig, folder: Path) -> RametConfig:
    paths = {
        "dockerfile": config.dockerfile and str(folder / config.dockerfile),
        "context": config.context and str(folder / config.context),
        "files": {remote: str(folder / local) for remote, local in config.files.items()},
    }
    return config.model_copy(update=paths)
