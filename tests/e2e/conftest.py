"""One stack serves the whole session. Each test must leave its host as it found it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from host import VMM, Host
from images import REGISTRY, SILENT_PORT
from internet import running_internet
from netns import links_and_tables
from stack import TIME_SCALE, remove_everything, running_stack, wait_until

pytest.register_assert_rewrite("guest")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if config.option.timeout is None:
        config.option.timeout = float(config.getini("timeout")) * TIME_SCALE


def pytest_collection_modifyitems(config, items):
    if VMM != "firecracker":
        foreign = [item for item in items if item.get_closest_marker("firecracker")]
        config.hook.pytest_deselected(items=foreign)
        items[:] = [item for item in items if item not in foreign]
    # These take services down. If one did not come back, every later test would fail too.
    disruptive = ("crash", "down_and_up", "restart", "reboot")
    items.sort(key=lambda item: any(word in item.path.name for word in disruptive))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (stack := (item.funcargs or {}).get("stack")):
        report.sections.append(("server logs", stack.log_tails()))
    return report


@pytest.fixture(scope="session")
def internet():
    """It is reset after each test."""
    with running_internet() as internet:
        yield internet


@pytest.fixture(scope="session")
def stack(internet):
    settings = {"RAMET_MEMORY_BUDGET_MIB": "8192", "RAMET_VMM": VMM, **internet.settings}
    settings["RAMET_REGISTRIES"] = f"http://{REGISTRY},http://127.0.0.1:{SILENT_PORT}"
    before = links_and_tables()
    with running_stack(settings) as stack:
        yield stack
    assert links_and_tables() == before


@pytest.fixture
def host(stack):
    return Host(stack.home)


@pytest.fixture(autouse=True)
def _clean_host(stack, host, internet):
    before = host.holdings()

    def leftovers():
        return host.holdings() - before or host.network_leftovers()

    yield
    internet.reset()
    with stack.client() as client:
        remove_everything(client)
    with suppress(TimeoutError):
        wait_until(lambda: not leftovers(), "the host to clean up", timeout=30)
        return
    assert leftovers() == set()


@pytest.fixture
def client(stack):
    with stack.client() as client:
        yield client


@pytest.fixture
def sandbox(client):
    return client.sandbox()


@pytest.fixture
def rest(stack):
    with stack.rest() as rest:
        yield rest


@pytest.fixture
def background():
    """Starts a call on another thread, and returns its future."""
    pool = ThreadPoolExecutor(4)
    yield pool.submit
    # After a failure a call may still be blocked. Destroying its sandbox releases it.
    pool.shutdown(wait=False)
