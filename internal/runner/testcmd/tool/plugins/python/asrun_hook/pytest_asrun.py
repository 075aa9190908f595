"""A pytest plug-in that writes asrun's harness JSON.

It records the true values of a failed `assert a == b`, and each test's output.

    python -m pytest -p pytest_asrun --asrun-report=report.json
    asrun ingest report.json

It stands alone, and imports pytest late, because asrun's hook for unittest shares it.
"""

from __future__ import annotations

import ast
import os
import sys
import textwrap
from collections.abc import Generator, Iterable
from json import dumps, loads
from os import getpid
from time import gmtime, strftime, time
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

    Item = dict[str, Any]

DEEPEST = 100
UNFINISHED = "pytest ended before it had run every test"
# The methods of unittest that fail if their first two arguments differ.
EQUALITIES = (
    "assertEqual", "assertIs", "assertDictEqual", "assertListEqual", "assertTupleEqual",
    "assertSetEqual", "assertSequenceEqual", "assertMultiLineEqual",
)  # fmt: skip


def _is_json(value: object, depth: int = 0) -> bool:
    """Say whether JSON holds a value exactly. It would make a tuple a list."""
    if depth > DEEPEST:
        return False
    if type(value) is list:
        return all(_is_json(item, depth + 1) for item in value)
    if type(value) is dict:
        return all(type(k) is str and _is_json(v, depth + 1) for k, v in value.items())
    if type(value) is float:
        return value - value == 0
    return value is None or type(value) in (bool, int, str)


def _sides(actual: object, expected: object) -> Item:
    """Copy both sides: as true values if JSON can, else as Python prints them."""
    try:
        if _is_json([actual, expected]):
            actual, expected = loads(dumps([actual, expected]))
            return {"actual": actual, "expected": expected, "byConvention": True}
        printed = {"actual": repr(actual), "expected": repr(expected)}
    except Exception:  # noqa: BLE001 (a broken __repr__ must not change the test)
        return {}
    return {**printed, "valuesFrom": "report", "byConvention": True}


def _looks_expected(node: ast.expr) -> bool:
    """Say whether a side is a literal or an `approx`."""
    if isinstance(node, ast.Call):
        return str(getattr(node.func, "attr", getattr(node.func, "id", ""))).endswith("approx")
    return not any(isinstance(n, (ast.Name, ast.Call)) for n in ast.walk(node))


def is_reversed(test: ast.Compare) -> bool:
    """Say whether a comparison has what is expected on its left."""
    return _looks_expected(test.left) and not _looks_expected(test.comparators[0])


def _asserted(error: pytest.ExceptionInfo[BaseException], sides: Item) -> Item:
    """Return the sides of the `assert` that failed, if it is just one equality."""
    try:
        source = textwrap.dedent(str(error.traceback[-1].statement))
        statement = ast.parse(source).body[0]
    except Exception:  # noqa: BLE001 (no source, or none that can stand alone)
        return {}
    test = statement.test if isinstance(statement, ast.Assert) else None
    if not isinstance(test, ast.Compare) or len(test.ops) != 1:
        return {}
    if not sides or not isinstance(test.ops[0], (ast.Eq, ast.Is)):
        return {}
    if is_reversed(test):
        return {**sides, "actual": sides["expected"], "expected": sides["actual"]}
    return sides


def method_sides(trace: TracebackType | None) -> Item:
    """Return the sides of the assertEqual, or its like, that a traceback goes through."""
    while trace is not None:
        frame = trace.tb_frame
        if frame.f_code.co_name in EQUALITIES and "__unittest" in frame.f_globals:
            names = frame.f_code.co_varnames[1:3]
            return _sides(*(frame.f_locals[name] for name in names)) if len(names) == 2 and set(names) <= set(frame.f_locals) else {}
        trace = trace.tb_next
    return {}


def add_failure(item: Item, error: str, sides: Item, subtest: str = "") -> None:
    if subtest:
        error = f"{error.rstrip()}\n\nin the subtest {subtest}"
    if item.get("status") == "failed":
        item.setdefault("moreFailures", []).append({"error": error})
    else:
        item.pop("skipReason", None)
        item.update(sides, status="failed", error=error)


class ReportFile:
    """Keeps a file a whole report at every moment, in case the runner is killed."""

    def __init__(self, path: str, unfinished: str) -> None:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        self.file = open(path, "wb")  # noqa: SIM115 (closed with the session)
        self.path, self.unfinished = os.path.abspath(path), unfinished
        self.started, self.process, self.count = time(), getpid(), 0
        self.running: dict[str, Item] = {}
        head = {
            "asrunHarness": 1,
            "startedAt": strftime("%Y-%m-%dT%H:%M:%SZ", gmtime()),
            "environment": {"runtime": f"python {sys.version.split()[0]}"},
        }
        self.file.write(dumps(head)[:-1].encode() + b', "assertions": [')
        self.end = self.file.tell()
        self.save()

    def is_ours(self) -> bool:
        """Say whether the file may be written. A process that a test forked has it too."""
        return not self.file.closed and getpid() == self.process

    def line(self, item: Item, index: int) -> bytes:
        return (b",\n" if index else b"\n") + dumps(item).encode()

    def add(self, item: Item) -> None:
        if self.is_ours():
            self.file.seek(self.end)
            self.end += self.file.write(self.line(item, self.count))
            self.count += 1
            self.save()

    def save(self, tail: Item | None = None) -> None:
        """Write an ending, which the next assertion overwrites."""
        if not self.is_ours():
            return
        self.file.seek(self.end)
        for i, item in enumerate(self.running.values(), self.count):
            unfinished = {**item, "status": "failed", "reason": "unfinished"}
            self.file.write(self.line(unfinished, i))
        self.file.write(b"\n], " + dumps(tail or {"errors": [self.unfinished]})[1:].encode() + b"\n")
        self.file.truncate()
        self.file.flush()

    def finish(self, tail: Item) -> None:
        self.save({**tail, "durationMs": max(0, round((time() - self.started) * 1e3, 3))})
        self.close()

    def close(self) -> None:
        self.file.close()

    def discard(self) -> None:
        self.close()
        os.remove(self.path)


class Observer:
    """Puts what only the test's own process knows on its reports: as text, so that it travels from an xdist worker too."""

    WRAPPERS = ("pytest_runtest_makereport",)

    def __init__(self) -> None:
        # The last comparison that an `assert` explained. Its frame is not kept, which would keep its variables.
        self.frame = 0
        self.sides: Item = {}

    def pytest_assertrepr_compare(self, left: object, right: object) -> None:
        frame: FrameType | None = sys._getframe()
        while frame is not None and frame.f_code.co_name != "_call_reprcompare":
            frame = frame.f_back
        if frame is not None and frame.f_back is not None:
            self.frame, self.sides = id(frame.f_back), _sides(left, right)

    def values(self, error: pytest.ExceptionInfo[BaseException]) -> Item:
        if not isinstance(error.value, AssertionError):
            return {}
        trace: TracebackType = error.tb
        while trace.tb_next is not None:
            trace = trace.tb_next
        return _asserted(error, self.sides) if id(trace.tb_frame) == self.frame else method_sides(error.tb)

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and call.excinfo is not None:
            report.asrun_values = dumps(self.values(call.excinfo))
            # Options such as --tb=no leave it out.
            if call.excinfo.typename not in report.longreprtext:
                report.asrun_thrown = call.excinfo.exconly()
        self.frame, self.sides = 0, {}


def register(config: pytest.Config, plugin: object, wrappers: Iterable[str] = ()) -> None:
    import pytest

    for name in wrappers:
        pytest.hookimpl(hookwrapper=True)(getattr(type(plugin), name))
    config.pluginmanager.register(plugin)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--asrun-report", metavar="FILE", help="write harness JSON here")


def pytest_configure(config: pytest.Config) -> None:
    register(config, Observer(), Observer.WRAPPERS)
    path = config.getoption("asrun_report")
    if path and not hasattr(config, "workerinput"):
        register(config, Reporter(path))


def _identity(nodeid: str) -> Item:
    head, bracket, parameters = nodeid.partition("[")
    *path, name = head.split("::")
    return {"name": name + bracket + parameters or "collection", "path": path}


def _skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}" if report.wasxfail else "expected to fail"
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return reason[len("Skipped: ") :] if reason.startswith("Skipped: ") else reason


def _subtest(report: pytest.TestReport) -> str:
    """Return what tells a subtest from the others, or "" for the report of a test."""
    if not hasattr(getattr(report, "context", None), "kwargs"):
        return ""
    return (report.head_line or "")[len(report.location[2]) :].strip() or "(<subtest>)"


class Reporter:
    """Makes one assertion of all the reports of a test, its subtests' included."""

    def __init__(self, path: str) -> None:
        self.report = ReportFile(path, UNFINISHED)
        self.running = self.report.running
        self.captured = False
        self.tests = 0
        # What subtests printed, by test and stream. The test's own reports lack it.
        self.printed: dict[tuple[str, str], list[str]] = {}

    def pytest_configure(self, config: pytest.Config) -> None:
        self.captured = config.getoption("capture", "no") != "no"

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        item = _identity(report.nodeid)
        if report.failed:
            self.report.add({**item, "status": "failed", "notLoaded": True, "error": report.longreprtext})
        elif report.skipped:
            self.report.add({**item, "status": "skipped", "skipReason": _skip_reason(report)})

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.running.setdefault(nodeid, _identity(nodeid))
        self.report.save()

    def fail(self, item: Item, report: pytest.TestReport) -> None:
        error = f"{report.longreprtext}\n{report.asrun_thrown}".lstrip() if hasattr(report, "asrun_thrown") else report.longreprtext
        # pytest 9 fails a test for its subtests, which have said more.
        if item.get("status") != "failed" or not error.startswith("contains "):
            add_failure(item, error, loads(getattr(report, "asrun_values", "{}")), _subtest(report))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        item = self.running.setdefault(report.nodeid, _identity(report.nodeid))
        if str(report.outcome) == "rerun":
            attempt = {"status": "failed", "error": report.longreprtext}
            item.setdefault("attempts", []).append(attempt)
            return
        if report.failed:
            self.fail(item, report)
        if _subtest(report):
            for stream in ("stdout", "stderr"):
                texts = [text for title, text in report.sections if title == f"Captured {stream} call"]
                self.printed.setdefault((report.nodeid, stream), []).extend(texts)
            return
        item["file"], line, _ = report.location
        item["line"] = 0 if line is None else line + 1
        item["durationMs"] = round(item.get("durationMs", 0) + report.duration * 1e3, 3)
        if hasattr(report, "asrun_checks"):
            item.pop("checks", None)
            item.update(loads(report.asrun_checks))
        if self.captured:
            item.update(stdout=report.capstdout, stderr=report.capstderr)
        if item.get("status") == "failed":
            pass
        elif report.skipped:
            item.update(status="skipped", skipReason=_skip_reason(report))
        elif report.when == "call":
            item["status"] = "passed"
            item.pop("skipReason", None)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        item = self.running.get(nodeid, {})
        for stream in ("stdout", "stderr"):
            for text in self.printed.pop((nodeid, stream), ()):
                item[stream] = item.get(stream, "") + text
        if "status" in item:
            self.tests += 1
            self.report.add(self.running.pop(nodeid))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        tail: Item = {"exitCode": int(exitstatus)}
        # Stopping at a failure (-x) is no fault; stopping for anything else is.
        stopped = self.tests < session.testscollected
        if stopped and not session.shouldfail and not session.config.option.collectonly:
            tail["errors"] = [UNFINISHED]
        self.report.finish(tail)
