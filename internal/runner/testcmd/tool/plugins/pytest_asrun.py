"""A pytest plug-in that writes asrun's harness JSON.

It records the true values of a failed `assert a == b`, and each test's output.

    python -m pytest -p pytest_asrun --asrun-report=report.json
    asrun ingest report.json
"""

from __future__ import annotations

import ast
import json
import os
import platform
import sys
import textwrap
import time
from collections.abc import Generator
from types import FrameType, TracebackType
from typing import Any

import pytest

Item = dict[str, Any]
DEEPEST = 100
UNFINISHED = "pytest ended before it had run every test"

# The frame and the sides of the last comparison that an `assert` explained.
_compared: list[tuple[FrameType, Item]] = []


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
            actual, expected = json.loads(json.dumps([actual, expected]))
            return {"actual": actual, "expected": expected, "byConvention": True}
        printed = {"actual": repr(actual), "expected": repr(expected)}
    except Exception:  # noqa: BLE001 (a broken __repr__ must not change the test)
        return {}
    return {**printed, "valuesFrom": "report", "byConvention": True}


def _looks_expected(node: ast.expr) -> bool:
    """Say whether a side is a literal or an `approx`."""
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).endswith("approx")
    return not any(isinstance(n, (ast.Name, ast.Call)) for n in ast.walk(node))


def _asserted(error: pytest.ExceptionInfo[BaseException], frame: FrameType) -> Item:
    """Return the sides of the `assert` that failed, if it is just one equality."""
    if not _compared or _compared[0][0] is not frame:
        return {}
    try:
        source = textwrap.dedent(str(error.traceback[-1].statement))
        statement = ast.parse(source).body[0]
    except Exception:  # noqa: BLE001 (no source, or none that can stand alone)
        return {}
    test = statement.test if isinstance(statement, ast.Assert) else None
    if not isinstance(test, ast.Compare) or len(test.ops) != 1:
        return {}
    sides = dict(_compared[0][1])
    if not sides or not isinstance(test.ops[0], (ast.Eq, ast.Is)):
        return {}
    if _looks_expected(test.left) and not _looks_expected(test.comparators[0]):
        sides["actual"], sides["expected"] = sides["expected"], sides["actual"]
    return sides


def _values(error: pytest.ExceptionInfo[BaseException]) -> Item:
    if not isinstance(error.value, AssertionError):
        return {}
    trace: TracebackType = error.tb
    while True:
        frame = trace.tb_frame
        if frame.f_code.co_name == "assertEqual" and "__unittest" in frame.f_globals:
            return _sides(frame.f_locals["first"], frame.f_locals["second"])
        if trace.tb_next is None:
            return _asserted(error, frame)
        trace = trace.tb_next


def pytest_assertrepr_compare(left: object, right: object) -> None:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "_call_reprcompare":
        frame = frame.f_back
    if frame is not None and frame.f_back is not None:
        _compared[:] = [(frame.f_back, _sides(left, right))]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    call: pytest.CallInfo[None],
) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and call.excinfo is not None:
        # On the report, as text, so that it travels from an xdist worker too.
        report.asrun_values = json.dumps(_values(call.excinfo))
    _compared.clear()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--asrun-report", metavar="FILE", help="write harness JSON here")


def pytest_configure(config: pytest.Config) -> None:
    path = config.getoption("asrun_report")
    if path and not hasattr(config, "workerinput"):
        captured = config.getoption("capture", "no") != "no"
        config.pluginmanager.register(Reporter(path, captured), "asrun-reporter")


def _identity(nodeid: str) -> Item:
    head, bracket, parameters = nodeid.partition("[")
    *path, name = head.split("::")
    return {"name": name + bracket + parameters or "collection", "path": path}


def _skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".removesuffix(": ")
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return reason.removeprefix("Skipped: ")


class Reporter:
    """Keeps the file a whole report at every moment, in case pytest is killed."""

    def __init__(self, path: str, captured: bool) -> None:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        self.file = open(path, "wb")  # noqa: SIM115 (closed with the session)
        self.started = time.time()
        self.running: dict[str, Item] = {}
        self.captured = captured
        self.count = self.tests = 0
        head = {
            "asrunHarness": 1,
            "startedAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "environment": {"runtime": f"python {platform.python_version()}"},
        }
        self.file.write(json.dumps(head)[:-1].encode() + b', "assertions": [')
        self.end = self.file.tell()
        self.finish({"errors": [UNFINISHED]})

    def line(self, item: Item, index: int) -> bytes:
        return (b",\n" if index else b"\n") + json.dumps(item).encode()

    def add(self, item: Item) -> None:
        self.file.seek(self.end)
        self.file.write(self.line(item, self.count))
        self.end = self.file.tell()
        self.count += 1
        self.finish({"errors": [UNFINISHED]})

    def finish(self, tail: Item) -> None:
        """Write an ending, which the next assertion overwrites."""
        self.file.seek(self.end)
        for i, item in enumerate(self.running.values(), self.count):
            unfinished = {**item, "status": "failed", "reason": "unfinished"}
            self.file.write(self.line(unfinished, i))
        self.file.write(b"\n], " + json.dumps(tail)[1:].encode() + b"\n")
        self.file.truncate()
        self.file.flush()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        item = _identity(report.nodeid)
        if report.failed:
            error = report.longreprtext
            self.add({**item, "status": "failed", "notLoaded": True, "error": error})
        elif report.skipped:
            self.add({**item, "status": "skipped", "skipReason": _skip_reason(report)})

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.running.setdefault(nodeid, _identity(nodeid))
        self.finish({"errors": [UNFINISHED]})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        item = self.running.setdefault(report.nodeid, _identity(report.nodeid))
        if str(report.outcome) == "rerun":
            attempt = {"status": "failed", "error": report.longreprtext}
            item.setdefault("attempts", []).append(attempt)
            return
        item["file"], line, _ = report.location
        item["line"] = 0 if line is None else line + 1
        item["durationMs"] = round(item.get("durationMs", 0) + report.duration * 1e3, 3)
        if self.captured:
            item.update(stdout=report.capstdout, stderr=report.capstderr)
        if report.failed and item.get("status") == "failed":
            item.setdefault("moreFailures", []).append({"error": report.longreprtext})
        elif report.failed:
            item.update(json.loads(getattr(report, "asrun_values", "{}")))
            item.update(status="failed", error=report.longreprtext)
        elif item.get("status") == "failed":
            pass
        elif report.skipped:
            item.update(status="skipped", skipReason=_skip_reason(report))
        elif report.when == "call":
            item["status"] = "passed"
            item.pop("skipReason", None)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        item = self.running.get(nodeid, {})
        if "status" in item:
            self.tests += 1
            self.add(self.running.pop(nodeid))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        tail: Item = {
            "exitCode": int(exitstatus),
            "durationMs": round((time.time() - self.started) * 1e3, 3),
        }
        # Stopping at a failure (-x) is no fault; stopping for anything else is.
        stopped = self.tests < session.testscollected
        if stopped and not session.shouldfail and not session.config.option.collectonly:
            tail["errors"] = [UNFINISHED]
        self.finish(tail)
        self.file.close()
