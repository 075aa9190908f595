"""Calls one function once and appends what became of it to result.jsonl.

That file lies beside this one. The worker knows no expected value and compares
nothing.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import json
import os
import sys
from types import FunctionType, ModuleType

TYPE_CHECKING = False  # importing typing would slow every assertion
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import TypeVar

    T = TypeVar("T")

HERE = os.path.dirname(os.path.abspath(__file__))
SYSTEM_PATH = sys.path[:]
DEEPEST = 150
dumps = json.dumps


class NoJSONError(Exception):
    """A value that JSON would change."""


class NoExportError(Exception):
    """A module without the function that the fixture names."""


def report(line: str) -> None:
    with open(os.path.join(HERE, "result.jsonl"), "a", encoding="ascii") as out:
        out.write(line + "\n")


def encode(value: object, at: str, parents: list[int]) -> str:
    """Encode a value exactly, where json.dumps would replace parts."""

    def refuse(what: str) -> NoJSONError:
        return NoJSONError(f"{what} at {at}" if at else what)

    if isinstance(value, float) and value - value != 0:
        raise refuse(dumps(value))
    if value is None or isinstance(value, (str, int, float)):
        return dumps(value)
    if id(value) in parents:
        raise refuse("a cycle")
    if len(parents) >= DEEPEST:
        raise NoJSONError(f"a value nested more than {DEEPEST} deep")
    inside = [*parents, id(value)]
    if isinstance(value, (list, tuple)):
        items = [encode(item, f"{at}[{i}]", inside) for i, item in enumerate(value)]
        return "[" + ",".join(items) + "]"
    if not isinstance(value, dict):
        raise refuse(f"an instance of {type(value).__name__}")
    members = []
    for key, item in value.items():
        if not isinstance(key, str):
            raise refuse(f"a dict with the {type(key).__name__} key {key!r}")
        members.append(dumps(key) + ":" + encode(item, f"{at}.{key}", inside))
    return "{" + ",".join(members) + "}"


def report_error(event: str, error: BaseException) -> None:
    text = stack = str(error)
    if not isinstance(error, NoExportError):
        text = type(error).__name__ + (f": {text}" if text else "")
        # The code under test may shadow a module that traceback imports.
        sys.path[:] = SYSTEM_PATH
        import traceback

        trace = traceback.TracebackException.from_exception(error)
        ours = (__file__, "<frozen importlib", os.path.dirname(importlib.__file__))
        trace.stack[:] = [f for f in trace.stack if not f.filename.startswith(ours)]
        stack = "".join(trace.format()).rstrip()
    report(dumps({"event": event, "text": text, "stack": stack}))


def import_file(file: str) -> ModuleType:
    """Import a file under the name that its package gives it, if it has one."""
    path = os.path.abspath(file)
    root, name = os.path.split(os.path.splitext(path)[0])
    while os.path.exists(os.path.join(root, "__init__.py")) and root != os.getcwd():
        root, package = os.path.split(root)
        name = package if name == "__init__" else f"{package}.{name}"
    sys.path[:0] = [root, os.getcwd()]
    if root != os.path.dirname(path):
        return importlib.import_module(name)
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.machinery.ModuleSpec(name, loader, origin=path)
    spec.has_location = True
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    loader.exec_module(module)
    return module


def load(file: str, name: str) -> Callable[..., object]:
    module = import_file(file)
    target: object = getattr(module, name, None)
    if callable(target):
        return target
    public = {
        key: item
        for key, item in vars(module).items()
        if isinstance(item, FunctionType)
        and item.__module__ == module.__name__
        and not key.startswith("_")
    }
    if name == "default" and len(public) == 1:
        return public.popitem()[1]
    hint = f": set the fixture's export to one of {', '.join(public)}" if public else ""
    raise NoExportError(f'{file} has no function "{name}"{hint}')


async def settle(pending: Awaitable[object]) -> object:
    return await pending


def attempt(file: str, export: str, args: list[object]) -> bool:
    """Call the function and report. Return whether the function returned."""
    event = "not-loaded"
    try:
        target = load(file, export)
        report('{"event":"loaded"}')
        event = "threw"
        value = target(*args)
        if hasattr(type(value), "__await__"):
            import asyncio

            value = asyncio.run(settle(value))  # type: ignore[arg-type]
    except SystemExit:
        raise
    except BaseException as error:  # noqa: BLE001 (it is the result)
        report_error(event, error)
        return False
    try:
        encoded = exactly(lambda: encode(value, "", []))
        report('{"event":"returned","value":' + encoded + "}")
    except NoJSONError as error:
        report(dumps({"event": "no-json", "text": str(error)}))
    return True


def exactly(convert: Callable[[], T]) -> T:
    """Lift Python's limit on an int's digits, but not for the code under test."""
    if not hasattr(sys, "set_int_max_str_digits"):
        return convert()
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        return convert()
    finally:
        sys.set_int_max_str_digits(limit)


def leave(code: int, grace_ms: int) -> None:
    """End the process, after grace_ms even if threads remain."""
    if "threading" in sys.modules:
        import threading

        watchdog = threading.Timer(grace_ms / 1000, os._exit, [code])
        watchdog.daemon = True
        if any(not t.daemon for t in threading.enumerate()[1:]):
            watchdog.start()
    sys.exit(code)


def main() -> None:
    with open(os.path.join(HERE, "call.json"), encoding="utf-8") as source:
        call = json.load(source)
    args = exactly(lambda: json.loads(call["args"]))
    returned = attempt(call["file"], call["export"], args)
    leave(0 if returned else 1, call["graceMs"])


main()
