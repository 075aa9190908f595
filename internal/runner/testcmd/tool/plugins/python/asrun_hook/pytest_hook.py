"""Gives each run of pytest the plug-in, whatever its arguments and settings."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from functools import wraps
from json import dumps
from types import ModuleType
from typing import Any

from . import HOME, VALUES, Invocation, in_project
from .pytest_asrun import Observer, Reporter, register

# Options with which pytest runs no test.
ONLY_SHOWS = ("version", "help", "markers", "collectonly", "showfixtures", "show_fixtures_per_test", "cacheshow", "setuponly", "setupplan")

WORKER = f"""
import sys
sys.path.insert(0, {HOME!r})
import asrun_hook.pytest_hook
del sys.path[0]
asrun_hook.pytest_hook.become_worker()
"""

_worker = False


class Counter:
    """Puts each test's checks on its report, which also travels from an xdist worker."""

    def __init__(self) -> None:
        from .checks import Checks

        self.checks = Checks
        self.keys: dict[str, Any] | None = None

    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        checks = self.checks.current = self.checks(os.path.normpath(os.path.join(str(item.config.rootdir), item.location[0])))
        yield
        self.checks.current, self.keys = None, checks.keys()

    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        outcome = yield
        keys, self.keys = {"checkCount": 0} if call.when == "setup" else self.keys, None
        # With --assert=plain, a count would leave out every assert.
        if keys and not outcome.excinfo and item.config.getoption("assertmode", "plain") == "rewrite":
            outcome.get_result().asrun_checks = dumps(keys)


class Session:
    """Does for one run what the plug-in leaves to its user."""

    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter

    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        outcome = yield
        report = self.reporter.report
        shows = any(config.getoption(name, False) for name in ONLY_SHOWS) and not outcome.excinfo and not outcome.get_result()
        # TAP on stdout is read as a report too.
        if shows or config.getoption("tap_stream", False):
            report.discard()

    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        if gateway.spec.popen:
            gateway.remote_exec(WORKER).waitclose()


def become_worker() -> None:
    from . import start

    global _worker
    _worker = True
    start()


def _count_checks(config: Any) -> None:
    from . import asserts

    rewrite = sys.modules.get("_pytest.assertion.rewrite")
    # pytest's own tests look at what it rewrites.
    if rewrite is not None and not in_project(rewrite.__file__ or "") and asserts.patch(rewrite):
        register(config, Counter(), wrappers=("pytest_runtest_call", "pytest_runtest_makereport"))


def _join(config: Any) -> None:
    global _worker
    if not _worker:
        import pytest

        invocation = Invocation("pytest.json")
        reporter = Reporter(invocation.path)
        config.add_cleanup(invocation.end)
        config.add_cleanup(reporter.report.close)
        pytest.hookimpl(optionalhook=True)(Session.pytest_xdist_newgateway)
        register(config, reporter)
        register(config, Session(reporter), wrappers=("pytest_cmdline_main",))
    _worker = False  # a later run in a worker is a test's own
    register(config, Observer(), wrappers=Observer.WRAPPERS)
    if VALUES:
        _count_checks(config)


def patch(module: ModuleType) -> None:
    get_config = module.get_config

    @wraps(get_config)
    def joined(*args: Any, **kwargs: Any) -> Any:
        config = get_config(*args, **kwargs)
        # Others make a config only to look at it.
        runs = sys._getframe(1).f_code.co_name == "_prepareconfig"
        if runs and (_worker or Invocation.wanted()):
            _join(config)
        return config

    vars(module)["get_config"] = joined
