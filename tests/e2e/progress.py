"""A pytest plugin for slow runs: each test's time on its line, and each failure as it happens."""

import pytest


def pytest_sessionstart(session):
    plugins = session.config.pluginmanager
    plugins.register(_Progress(plugins.get_plugin("terminalreporter")))


class _Progress:
    def __init__(self, terminal):
        self._terminal = terminal
        self._setup_seconds = 0.0

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report):
        if report.when == "setup":
            self._setup_seconds = report.duration
        elif report.when == "call":
            self._terminal.write(f" in {report.duration:.0f} s (setup {self._setup_seconds:.0f} s)")
        if report.failed:
            sections = (f"{title}:\n{text}" for title, text in report.sections)
            self._terminal.write_line("\n".join([report.longreprtext, *sections]))
        self._terminal.flush()
