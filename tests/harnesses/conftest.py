"""One stack serves the whole session, in a network namespace with no route out."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import images
from host import VMM
from internet import running_internet
from netns import leave_the_real_network
from stack import TIME_SCALE, remove_everything, running_stack

SETTINGS = {
    "LOGIN": ":".join(images.LOGIN),
    "HARBOR_TELEMETRY": "off",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "NO_COLOR": "1",
}


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # Before the harnesses are imported.
    leave_the_real_network()
    os.environ.update(SETTINGS)
    # They take long to compile. This process and the commands share that, outside the checkout.
    compiled = tempfile.TemporaryDirectory(prefix="ramet-compiled-")
    config.add_cleanup(compiled.cleanup)
    sys.pycache_prefix, sys.dont_write_bytecode = compiled.name, False
    config.add_cleanup(lambda: setattr(sys, "dont_write_bytecode", True))
    if config.option.timeout is None:
        config.option.timeout = float(config.getini("timeout")) * TIME_SCALE


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (stack := (item.funcargs or {}).get("stack")):
        report.sections.append(("server logs", stack.log_tails()))
    return report


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def internet():
    with running_internet() as internet:
        yield internet


@pytest.fixture(scope="session", autouse=True)
def stack(internet):
    """The adapters find it as they would a user's: through RAMET_HOME."""
    with pytest.MonkeyPatch.context() as patch:
        settings = {"RAMET_MEMORY_BUDGET_MIB": "8192", "RAMET_VMM": VMM, **internet.settings}
        with running_stack(settings | {"RAMET_REGISTRIES": f"http://{images.REGISTRY}"}) as stack:
            patch.setenv("RAMET_HOME", str(stack.home))
            patch.delenv("RAMET_URL", raising=False)
            patch.delenv("RAMET_API_KEY", raising=False)
            yield stack


@pytest.fixture(scope="session")
def client(stack):
    with stack.client() as client:
        yield client
        remove_everything(client)


@pytest.fixture(scope="session")
def image(stack, tmp_path_factory):
    """The name of a private image of BusyBox, with the bash that Harbor needs."""
    bash = shutil.which("bash")
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", bash], text=True))
    files = images.busybox() | {path[1:]: Path(path).read_bytes() for path in libraries}
    files |= {"bin/bash": Path(bash).read_bytes(), "usr/bin/env": "/bin/busybox"}
    with images.running_registry(tmp_path_factory.mktemp("registry")):
        yield images.Image([images.tar(files)]).push("team/shell", "1")


@pytest.fixture(scope="session")
def registry_auth():
    return {images.REGISTRY: "LOGIN"}


@pytest.fixture(scope="session")
def cli(stack, tmp_path_factory):
    """Runs an installed command, which keeps its own files in a temporary home."""
    home = tmp_path_factory.mktemp("home")
    inherited = {name: os.environ[name] for name in ("PATH", "RAMET_HOME", *SETTINGS)}
    settings = {"HOME": str(home), "PYTHONPYCACHEPREFIX": sys.pycache_prefix, "COLUMNS": "200"}

    def run(program, *arguments, cwd=home, env=None):
        ended = subprocess.run(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=cwd,
            env=inherited | settings | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert ended.returncode == 0, ended.stdout
        return ended.stdout

    return run
