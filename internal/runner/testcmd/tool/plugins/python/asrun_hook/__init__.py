"""Makes pytest and unittest report to asrun, by the rules of the Go package shim.

Every Python in the sandbox imports this as it starts. So it imports nothing
that is not loaded yet, and only waits for a runner to be imported.
"""

from __future__ import annotations

import atexit
import os
import sys
from time import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

REPORTS = "ASRUN_REPORTS"
HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
ROOT = os.environ.get("ASRUN_PYTHON_ROOT", "")
VALUES = bool(os.environ.get("ASRUN_PYTHON_VALUES"))

# For a runner's module, the module and function here that change it.
PATCHES = {
    "_pytest.config": ("pytest_hook", "patch"),
    "unittest": ("unittest_hook", "patch"),
    "django.test.runner": ("unittest_hook", "patch_django"),
}


def in_project(file: str) -> str:
    """Return a file's path from the project's folder, or "" unless it is the project's own."""
    if not file.startswith(ROOT + os.sep) or "site-packages" in file:
        return ""
    return file[len(ROOT) + 1 :].replace(os.sep, "/")


class Invocation:
    """One run of a runner. Until it ends, the environment asks nobody else for a report."""

    count = 0

    def __init__(self, name: str) -> None:
        # The count keeps apart those of one process and millisecond.
        Invocation.count += 1
        self.path = os.path.join(os.environ[REPORTS], f"{int(time() * 1e3)}-{os.getpid()}.{Invocation.count}-{name}")
        ours = {name: value for name, value in os.environ.items() if name in (REPORTS, "PYTHONPATH", "PATH")}
        self.before = ours
        for name, value in ours.items():
            rest = [folder for folder in value.split(os.pathsep) if folder not in (HOME, os.path.join(HOME, "bin"))]
            if rest and name != REPORTS:
                os.environ[name] = os.pathsep.join(rest)
            else:
                del os.environ[name]

    @staticmethod
    def wanted() -> bool:
        return os.path.isdir(os.environ.get(REPORTS, ""))

    def end(self) -> None:
        os.environ.update(self.before)


def _own(module: str) -> ModuleType:
    __import__(f"{__name__}.{module}")
    return sys.modules[f"{__name__}.{module}"]


def _patch(module: ModuleType) -> None:
    name, function = PATCHES.pop(module.__name__)
    try:
        getattr(_own(name), function)(module)
    except (AttributeError, ImportError):
        pass  # a version that is not known runs as it would without asrun


class _Finder:
    """Finds what the other finders do, and patches a runner's module once it has run."""

    busy = False

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in PATCHES or self.busy:
            return None
        self.busy = True
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self.busy = False
        loader = spec and spec.loader
        if loader is None or not hasattr(loader, "exec_module") or not hasattr(loader, "__dict__"):
            return spec
        run = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            run(module)
            if module.__name__ in PATCHES:
                _patch(module)

        vars(loader)["exec_module"] = exec_module
        return spec

    def invalidate_caches(self) -> None:
        pass


def _at_exit() -> None:
    if hasattr(sys, "last_value") and not Invocation.count and Invocation.wanted():
        _own("unittest_hook").report_crashed_script(sys.last_value)


def start() -> None:
    sys.meta_path.insert(0, _Finder())
    for name in list(PATCHES):
        if name in sys.modules:
            _patch(sys.modules[name])


if Invocation.wanted():
    start()
    atexit.register(_at_exit)
