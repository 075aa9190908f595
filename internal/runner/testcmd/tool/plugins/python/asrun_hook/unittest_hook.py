"""Makes each run of unittest write harness JSON, beside whatever its own runner prints."""

from __future__ import annotations

import os
import sys
from functools import wraps
from time import perf_counter
from traceback import format_exception
from types import ModuleType
from typing import TYPE_CHECKING, Any, Callable

from . import VALUES, Invocation, in_project
from .checks import Checks, patch_unittest
from .pytest_asrun import ReportFile, add_failure, method_sides

if TYPE_CHECKING:
    from .pytest_asrun import Item

UNFINISHED = "unittest ended before it had run every test"
MOST_OUTPUT = 4 << 20
EVENTS = "startTest stopTest addSuccess addFailure addError addSkip addExpectedFailure addUnexpectedSuccess addSubTest".split()

# unittest leaves the frames of such a module out of a traceback.
__unittest = True


class Tap:
    """Copies what is written to a stream, which stays the object that it was."""

    def __init__(self, stream: Any) -> None:
        self.parts: list[str] = []
        self.size, self.on = 0, False
        self.members = getattr(stream, "__dict__", {})
        self.before = self.members.get("write")
        self.original = getattr(stream, "write", len)
        self.members["write"] = self.write

    def write(self, text: str) -> Any:
        written = self.original(text)
        if self.on and isinstance(text, str):
            if self.size < MOST_OUTPUT:
                self.parts.append(text)
            self.size += len(text) if text.isascii() else len(text.encode(errors="replace"))
        return written

    def move_to(self, item: Item, key: str, buffer: Any) -> None:
        """Give an assertion the text since the last, and what `unittest -b` held back."""
        item[key] = "".join(self.parts)
        if self.size > len(item[key].encode(errors="replace")):
            item.setdefault("altered", {})[key] = {"cutFrom": self.size}
        elif buffer is not None and not buffer.closed:
            item[key] += buffer.getvalue()
        self.parts, self.size = [], 0

    def remove(self) -> None:
        self.on = False
        self.members.pop("write", None)
        if self.before is not None:
            self.members["write"] = self.before


def _main_name() -> str:
    """Return the name that the main script has when it is imported."""
    file = getattr(sys.modules["__main__"], "__file__", None) or "__main__"
    return os.path.splitext(in_project(os.path.abspath(file)) or os.path.basename(file))[0].replace("/", ".")


def _identity(test: Any) -> Item:
    whole, method = str(test.id()), getattr(test, "_testMethodName", None)
    if type(test).__module__ == "unittest.loader":  # it stands for a module that was not loaded
        return {"name": method, "path": []}
    if method is None and whole.endswith(")"):  # "setUpClass (module.Class)"
        name, _, owner = whole[:-1].partition(" (")
    elif whole.endswith(f".{method}"):
        name, owner = str(method), whole[: -len(f".{method}")]
    else:
        return {"name": whole, "path": []}
    if owner.partition(".")[0] == "__main__":
        owner = _main_name() + owner[len("__main__") :]
    return {"name": name, "path": [owner] if name.endswith("Module") and method is None else owner.rsplit(".", 1)}


def _place(test: Any) -> tuple[str, int]:
    function = getattr(type(test), getattr(test, "_testMethodName", ""), None)
    for _ in range(10):
        function = getattr(function, "__wrapped__", function)
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else ("", 0)


class Listener:
    """Follows one result object. Its methods are named for the events."""

    def __init__(self, report: ReportFile, result: Any, here: bool) -> None:
        self.report, self.result = report, result
        # Django's workers run tests elsewhere, and their events are only replayed here.
        self.here = here
        self.test: Any = None
        self.item: Item = {}
        self.started, self.busy, self.failed = 0.0, False, False
        self.fault: Exception | None = None
        self.taps = {"stdout": Tap(sys.stdout), "stderr": Tap(sys.stderr)} if here else {}
        self.before = {name: vars(result).get(name) for name in EVENTS if hasattr(result, name)}
        for name in self.before:
            setattr(result, name, self.follow(getattr(result, name), getattr(self, name)))

    def follow(self, method: Callable[..., Any], listen: Callable[..., None]) -> Callable[..., Any]:
        def followed(*args: Any, **kwargs: Any) -> Any:
            if self.busy:  # one event that passes itself on as another
                return method(*args, **kwargs)
            self.busy = True
            for tap in self.taps.values():
                tap.on = False  # what the runner prints is not the test's
            try:
                listen(*args, *kwargs.values())
            except Exception as fault:  # it spoils the report, and not the tests
                self.fault = fault
            try:
                return method(*args, **kwargs)
            finally:
                self.busy = False
                for tap in self.taps.values():
                    tap.on = self.test is not None

        return followed

    def remove(self) -> None:
        for tap in reversed(list(self.taps.values())):
            tap.remove()
        for name, before in self.before.items():
            vars(self.result).pop(name, None)
            if before is not None:
                setattr(self.result, name, before)

    def startTest(self, test: Any) -> None:
        self.test, self.item, self.started = test, _identity(test), perf_counter()
        file, line = _place(test)
        file = os.path.abspath(file)
        if line and in_project(file):
            self.item.update(file=in_project(file), line=line)
        self.report.running[""] = self.item
        self.report.save()
        if VALUES and self.here:
            Checks.current = Checks(file)

    def stopTest(self, test: Any) -> None:
        if self.test is None:
            return
        item, self.test = self.report.running.pop(""), None
        if self.here:
            item["durationMs"] = max(0, round((perf_counter() - self.started) * 1e3, 3))
        for key, tap in self.taps.items():
            tap.move_to(item, key, getattr(self.result, f"_{key}_buffer", None))
        if Checks.current is not None:
            item.update(Checks.current.keys())
            Checks.current = None
        ended = "status" in item and sys.exc_info()[0] is not KeyboardInterrupt
        self.report.add(item if ended else {**item, "status": "failed", "reason": "unfinished"})

    def settle(self, test: Any, **keys: Any) -> None:
        if self.test is None:
            self.report.add({**_identity(test), **keys, **({"checkCount": 0} if VALUES and self.here else {})})
        elif self.item.get("status") != "failed":
            self.item.pop("skipReason", None)
            self.item.update(keys)

    def fail(self, test: Any, error: Any, subtest: str = "") -> None:
        self.failed = True
        item = _identity(test) if self.test is None else self.item
        kind, value, trace = error
        sides = method_sides(trace) if isinstance(value, AssertionError) else {}
        # Before the runner's turn, since it cuts frames off the traceback.
        add_failure(item, _traceback(kind, value, trace), sides, subtest)
        if type(test).__module__ == "unittest.loader":
            item["notLoaded"] = True
        if self.test is None:
            self.report.add(item)

    addFailure = addError = fail

    def addSuccess(self, test: Any) -> None:
        self.settle(test, status="passed")

    def addSkip(self, test: Any, reason: object) -> None:
        if not hasattr(test, "_subDescription") or "status" not in self.item:
            self.settle(test, status="skipped", skipReason=str(reason))

    def addExpectedFailure(self, test: Any, error: object) -> None:
        self.settle(test, status="skipped", skipReason="expected to fail")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.failed = True
        self.settle(test, status="failed", error="unexpected success: the test is marked as expected to fail")

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is None:
            # unittest says no more of a test whose other subtests are skipped.
            self.settle(test, status="passed")
        else:
            self.fail(test, error, subtest._subDescription())


def _traceback(kind: Any, value: BaseException, trace: Any) -> str:
    """Return an exception as unittest prints it, without unittest's own frames."""
    while trace is not None and "__unittest" in trace.tb_frame.f_globals:
        trace = trace.tb_next
    shown, at = 0, trace
    while at is not None and not (isinstance(value, AssertionError) and "__unittest" in at.tb_frame.f_globals):
        shown, at = shown + 1, at.tb_next
    return "".join(format_exception(kind, value, trace, limit=shown if at else None))


class Run:
    """One invocation: from before the tests are loaded until they have all run."""

    current: Run | None = None

    def __init__(self) -> None:
        self.invocation = Invocation("unittest.json")
        self.report = ReportFile(self.invocation.path, UNFINISHED)
        self.listening = self.ran = self.stays_out = False
        self.errors: list[str] = []

    def listen(self, suite: Any, result: Any, run: Callable[[], Any]) -> Any:
        # TAP on stdout is read as a report too.
        self.stays_out |= type(result).__module__.startswith("tap.")
        listener = Listener(self.report, result, not hasattr(suite, "processes"))
        self.listening = self.ran = True
        whole = False
        try:
            returned = run()
            # Stopping at a failure (-f) is no fault; stopping for anything else is.
            whole = listener.failed or not getattr(result, "shouldStop", False)
            return returned
        finally:
            self.listening = False
            listener.remove()
            if not whole:
                self.errors.append(UNFINISHED)
            if listener.fault is not None:
                self.errors.append(f"asrun could not follow unittest: {listener.fault!r}")

    def end(self, error: BaseException | None) -> None:
        if isinstance(error, Exception) and not self.ran:
            text = _traceback(type(error), error, error.__traceback__)
            self.report.add({"name": "collection", "path": [], "status": "failed", "notLoaded": True, "error": text})
        elif not self.ran or isinstance(error, Exception):
            self.errors.append(UNFINISHED)
        self.report.finish({"errors": self.errors[:1]} if self.errors else {})
        if self.stays_out or not self.ran and {"-h", "--help"} & set(sys.argv):
            self.report.discard()
        self.invocation.end()


def _invoking(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a call of a function an invocation, unless it is within one."""

    @wraps(function)
    def invoked(*args: Any, **kwargs: Any) -> Any:
        if not Invocation.wanted():
            return function(*args, **kwargs)
        run = Run.current = Run()
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            run.end(error)
            raise
        finally:
            Run.current = None
        run.end(None)
        return result

    return invoked


def _listened(suite: Any, result: Any, call: Callable[[], Any]) -> Any:
    run = Run.current
    return call() if run is None or run.listening or not hasattr(result, "__dict__") else run.listen(suite, result, call)


def patch(unittest: ModuleType) -> None:
    suites, runner, program = unittest.suite.BaseTestSuite, unittest.TextTestRunner, unittest.TestProgram
    call, run = suites.__call__, runner.run

    def call_suite(self: Any, *args: Any, **kwargs: Any) -> Any:
        return _listened(self, args[0] if args else kwargs.get("result"), lambda: call(self, *args, **kwargs))

    @wraps(run)
    def run_any(self: Any, test: Any) -> Any:
        if Run.current is None or isinstance(test, suites):
            return run(self, test)
        return run(self, lambda result: _listened(test, result, lambda: test(result)))

    suites.__call__, runner.run, program.__init__ = call_suite, _invoking(run_any), _invoking(program.__init__)
    if VALUES:
        patch_unittest(unittest)


def patch_django(runner: ModuleType) -> None:
    runner.DiscoverRunner.run_tests = _invoking(runner.DiscoverRunner.run_tests)


def report_crashed_script(error: BaseException) -> None:
    """Report a script that failed before it came to its unittest.main()."""
    try:
        with open(sys.argv[0], "rb") as script:
            if b"unittest.main(" in script.read(1 << 20):
                Run().end(error)
    except OSError:
        pass  # it was no script
