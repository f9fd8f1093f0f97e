import os
import time
from importlib.metadata import version

import pytest

_PATIENCE_SECONDS = 60 * float(os.environ.get("RAMET_TEST_TIME_SCALE") or 1)

only_current = pytest.mark.skipif(version("e2b").startswith("2.50."), reason="a later feature")


def eventually(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.1)
    return value
