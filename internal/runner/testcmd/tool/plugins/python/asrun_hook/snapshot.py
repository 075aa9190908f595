"""Copies a value for a check, at a bounded cost, and without running any code of the value's own.

That rules out repr, ==, hashing, isinstance and attribute access, on the value
and on its class, unless the class is one that Python itself defines.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

# Characters of a value. It is twice what asrun keeps, so that a secret at the cut is still found.
ROOM = 2048
DEEPEST = 20
LONGEST_INT = 2000  # bits: Python may refuse to print more than 640 digits

_mro = vars(type)["__mro__"].__get__
_members = vars(type)["__dict__"].__get__
_name = vars(type)["__name__"].__get__
_module = vars(type)["__module__"].__get__

# Classes whose own repr is short, and calls no other.
_SIMPLE = {
    "builtins.NoneType", "builtins.bool", "builtins.float", "builtins.complex", "builtins.range", "builtins.ellipsis",
    "datetime.date", "datetime.timedelta", "datetime.timezone", "decimal.Decimal", "fractions.Fraction", "uuid.UUID",
    "pathlib.PosixPath", "pathlib.PurePosixPath", "pathlib.WindowsPath", "pathlib.PureWindowsPath", "zoneinfo.ZoneInfo",
    "numpy.bool", "numpy.bool_", "numpy.int32", "numpy.int64", "numpy.float32", "numpy.float64",
}  # fmt: skip
_BRACKETS: tuple[tuple[Any, str, str], ...] = ((list, "[", "]"), (tuple, "(", ")"), (set, "{", "}"), (frozenset, "{", "}"))


class _Stop(Exception):
    """The value is too large, or JSON cannot hold it."""


def _copy(value: Any, room: list[int], depth: int) -> object:
    kind = type(value)
    room[0] -= len(value) + 2 if kind is str else 2 + value.bit_length() // 4 if kind is int else 4
    if room[0] < 0 or depth > DEEPEST:
        raise _Stop
    if kind is str or kind is bool or value is None or kind is float and value - value == 0:
        return value
    if kind is int and value.bit_length() <= LONGEST_INT:
        return value
    if kind is list and len(value) <= room[0]:
        return [_copy(item, room, depth + 1) for item in value]
    if kind is dict and len(value) <= room[0] and all(type(key) is str for key in value):
        return {_copy(key, room, depth): _copy(item, room, depth + 1) for key, item in value.items()}
    raise _Stop


def _full_name(kind: type) -> str:
    module = _module(kind)
    return f"{module.replace('._local', '') if type(module) is str else ''}.{_name(kind)}"


def _owner(kind: type, name: str) -> type:
    """Return the class that gives another an attribute."""
    return next((base for base in _mro(kind) if name in _members(base)), object)


def _attribute(value: object, name: str) -> Any:
    """Return an attribute that is plainly stored, or Ellipsis."""
    kind = type(value)
    slot = _members(_owner(kind, name)).get(name)
    if type(slot) is MemberDescriptorType:
        return slot.__get__(value)
    stored = _members(_owner(kind, "__dict__")).get("__dict__")
    return dict.get(stored.__get__(value), name, ...) if type(stored) is GetSetDescriptorType else ...


def _fields(printer: type) -> list[str] | None:
    """Return the fields that a dataclass shows. A repr that was written by hand may be hiding a secret."""
    members: Mapping[str, Any] = _members(printer)
    if "__dataclass_fields__" not in members or "__wrapped__" not in getattr(members["__repr__"], "__dict__", ()):
        return None
    return [name for name, field in members["__dataclass_fields__"].items() if field.repr and field._field_type.name == "_FIELD"]


def _bytes(value: bytes) -> str:
    """Print bytes as repr does, but UTF-8 as its text, in which a secret can be found."""
    parts = repr(value[: 4 * ROOM].decode("utf-8", "surrogateescape")).split("\\\\")
    return "b" + "\\\\".join(part.replace("\\udc", "\\x") for part in parts)


class _Printer:
    """Prints as repr does, and as <Name> what only its own code could print."""

    def __init__(self, value: object) -> None:
        self.text, self.abbreviated = "", False
        try:
            self.show(value, 0)
        except _Stop:
            self.abbreviated = True

    def write(self, text: str) -> None:
        self.text += text
        if len(self.text) > ROOM:
            raise _Stop

    def items(self, start: str, items: Iterable[tuple[str, object]], end: str, depth: int) -> None:
        self.write(start)
        for i, (label, item) in enumerate(items):
            self.write(", " + label if i else label)
            self.show(item, depth + 1)
        self.write(end)

    def show(self, value: Any, depth: int) -> None:
        kind = type(value)
        name = _full_name(kind)
        if depth > DEEPEST:
            raise _Stop
        if kind is str:
            self.write(repr(value[:ROOM]))
        elif kind is bytes or kind is bytearray:
            self.write(_bytes(value) if kind is bytes else f"bytearray({_bytes(value)})")
        elif name in _SIMPLE or kind is int and value.bit_length() <= LONGEST_INT:
            self.write(repr(value))
        elif name in ("datetime.datetime", "datetime.time") and _full_name(type(value.tzinfo)) in _SIMPLE:
            self.write(repr(value))
        elif issubclass(kind, type):
            self.write(f"<class '{_full_name(value).replace('builtins.', '')}'>")
        elif not self.show_made(value, kind, depth):
            self.abbreviated = True
            self.write(f"<{_name(kind)}>")

    def show_made(self, value: Any, kind: type, depth: int) -> bool:
        """Print a value that is made of others, if its repr is a known one."""
        printer = _owner(kind, "__repr__")
        module = _full_name(printer).rpartition(".")[0]
        fields = _fields(printer)
        if fields is not None:
            self.items(_name(kind) + "(", ((field + "=", _attribute(value, field)) for field in fields), ")", depth)
        elif issubclass(kind, tuple) and type(_members(printer).get("_fields")) is tuple:
            self.items(_name(kind) + "(", zip((field + "=" for field in _members(printer)["_fields"]), tuple.__iter__(value)), ")", depth)  # noqa: B905
        elif module == "enum" and type(_attribute(value, "_name_")) is str:
            self.write(f"{_name(kind)}.{_attribute(value, '_name_')}")
        elif module.startswith("_pytest.") and _name(kind).startswith("Approx"):
            given = [(key + "=", _attribute(value, key)) for key in ("rel", "abs") if _attribute(value, key) is not None]
            self.items("approx(", [("", _attribute(value, "expected")), *given], ")", depth)
        else:
            return module in ("builtins", "collections") and self.show_container(value, kind, depth)
        return True

    def show_container(self, value: Any, kind: type, depth: int) -> bool:
        plain = kind is dict or kind is list or kind is tuple or kind is set
        before, after = ("", "") if plain else (_name(kind) + "(", ")")
        if issubclass(kind, dict):
            self.write(before + "{")
            for i, (key, item) in enumerate(dict.items(value)):
                self.write(", " if i else "")
                self.show(key, depth + 1)
                self.write(": ")
                self.show(item, depth + 1)
            self.write("}" + after)
            return True
        for base, start, end in _BRACKETS:
            if not issubclass(kind, base):
                continue
            size = base.__len__(value)
            if start == "{" and not size:
                self.write(_name(kind) + "()")
            else:
                end = ",)" if base is tuple and size == 1 else end
                self.items(before + start, (("", item) for item in base.__iter__(value)), end + after, depth)
            return True
        return False


def snapshot(actual: object, expected: object) -> dict[str, object]:
    """Return the keys of a check that hold its values."""
    if type(actual) is str and type(expected) is str and max(len(actual), len(expected)) >= ROOM:
        return {"actual": actual[:ROOM], "expected": expected[:ROOM], "abbreviated": True}
    try:
        return {"actual": _copy(actual, [ROOM + 2], 0), "expected": _copy(expected, [ROOM + 2], 0)}
    except _Stop:
        left, right = _Printer(actual), _Printer(expected)
        return {"actual": left.text, "expected": right.text, "printed": True, "abbreviated": left.abbreviated or right.abbreviated}
