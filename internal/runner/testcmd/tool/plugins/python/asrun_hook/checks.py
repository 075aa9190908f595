"""Counts the equality checks of the test that is running, and keeps the first few."""

from __future__ import annotations

from functools import wraps
from sys import _getframe
from types import FrameType, ModuleType
from typing import Any, Callable

from . import in_project
from .pytest_asrun import EQUALITIES
from .snapshot import snapshot

MOST = 20

# unittest and pytest leave the frames of such a module out of a traceback.
__unittest = True


class Checks:
    """The checks of one test."""

    current: Checks | None = None

    def __init__(self, file: str) -> None:
        self.file = in_project(file)
        self.count = 0
        self.kept: list[dict[str, Any]] = []

    def add(self, actual: object, expected: object, passed: bool, frame: FrameType | None) -> dict[str, Any] | None:
        self.count += 1
        if len(self.kept) >= MOST:
            return None
        check: dict[str, Any] = {"passed": passed}
        self.kept.append(check)
        try:
            while frame is not None:
                file = in_project(frame.f_code.co_filename)
                if file:
                    check["line"] = frame.f_lineno or 0
                    if file != self.file:
                        check["file"] = file
                    break
                frame = frame.f_back
            check.update(snapshot(actual, expected))
        except Exception:  # such as a dict that another thread changes; the check stays, without values
            pass
        return check

    def keys(self) -> dict[str, Any]:
        """Return them as keys of an assertion."""
        return {"checkCount": self.count, "checks": self.kept[:MOST]} if self.kept else {"checkCount": 0}


class _Truth:
    """Stands for a result of == that is no bool, since only the `assert` may ask for its truth."""

    def __init__(self, result: object, check: dict[str, Any]) -> None:
        self.result, self.check = result, check

    def __bool__(self) -> bool:
        __tracebackhide__ = True
        truth = self.check["passed"] = bool(self.result)
        return truth


class Compared:
    """Notes a comparison that an `assert` has just made, and passes its result on."""

    def __call__(self, result: object, actual: object, expected: object) -> object:
        checks = Checks.current
        check = None if checks is None else checks.add(actual, expected, result is True, _getframe(1))
        return result if check is None or type(result) is bool else _Truth(result, check)

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a test pickle a function with its globals, for a Python that lacks this module."""
        return eval, ("lambda result, *sides: result", {})


def _counted(method: Callable[..., Any], case: dict[str, Any]) -> Callable[..., Any]:
    plain = getattr(method, "__code__", None)
    names = ("obj",) if method.__name__ == "assertIsNone" else plain.co_varnames[1:3] if plain else ()

    @wraps(method)
    def counted(self: object, *args: Any, **kwargs: Any) -> Any:
        checks = Checks.current
        # One of these methods often leaves the work to another.
        if checks is None or _getframe(1).f_globals is case:
            return method(self, *args, **kwargs)
        if checks.count >= MOST:
            checks.count += 1
            return method(self, *args, **kwargs)
        passed = False
        try:
            result = method(self, *args, **kwargs)
            passed = True
            return result
        finally:
            if len(args) >= 2 and len(names) == 2:
                checks.add(args[0], args[1], passed, _getframe(1))
            else:
                sides = [args[i] if i < len(args) else kwargs.get(name) for i, name in enumerate(names)] + [None, None]
                checks.add(sides[0], sides[1], passed, _getframe(1))

    return counted


def patch_unittest(unittest: ModuleType) -> None:
    for name in (*EQUALITIES, "assertEquals", "assertAlmostEqual", "assertCountEqual", "assertIsNone"):
        if name in vars(unittest.TestCase):
            setattr(unittest.TestCase, name, _counted(vars(unittest.TestCase)[name], vars(unittest.case)))
