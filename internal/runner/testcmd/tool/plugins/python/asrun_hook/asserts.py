"""Makes the asserts that pytest rewrites in the project's files tell of their comparisons.

pytest keeps each side of a comparison in a variable, and the calls that are added
only read those. Its own hook for asserts that hold would call every repr.
"""

from __future__ import annotations

import ast
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from . import ROOT, checks, in_project
from .pytest_asrun import is_reversed

# The global that each comparison calls. Like pytest's own, it is no name that source can have.
# A longer expression would cost more to compile than all else here does to run.
COMPARED = "@asrun"


def _equalities(test: ast.expr) -> list[ast.Compare]:
    """Return the equalities that must hold if an assert does."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return [found for value in test.values for found in _equalities(value)]
    return [test] if isinstance(test, ast.Compare) and any(isinstance(op, (ast.Eq, ast.Is)) for op in test.ops) else []


def _variable(node: ast.expr) -> ast.expr:
    """Return what reads a side again without evaluating it again."""
    node = getattr(node, "target", node)  # of :=
    if isinstance(node, ast.Name):
        return ast.Name(node.id, ast.Load())
    return ast.Constant(node.value if isinstance(node, ast.Constant) else ...)


def _note(comparison: ast.Compare, statements: list[ast.stmt], start: int) -> None:
    """Put a call around each equality among the statements that pytest made of a comparison."""
    operands = [comparison.left, *comparison.comparators]
    # A side's own statements come first, and may hold comparisons too.
    last = range(start, len(statements)) if len(operands) > 2 else [len(statements) - 1]
    for i in last:
        made = statements[i]
        if not isinstance(made, ast.Assign) or not isinstance(made.value, ast.Compare):
            continue
        if isinstance(made.value.ops[0], (ast.Eq, ast.Is)):
            sides = [_variable(made.value.left), _variable(made.value.comparators[0])]
            if len(operands) == 2 and is_reversed(comparison):
                sides.reverse()
            made.value = ast.Call(ast.Name(COMPARED, ast.Load()), [made.value, *sides], [])


def _is_simple(comparison: ast.Compare) -> bool:
    """Say whether every comparison that pytest makes of this one is its own."""
    return len(comparison.ops) == 1 or sum(isinstance(node, ast.Compare) for node in ast.walk(comparison)) == 1


def _works(rewrite: Any) -> bool:
    source = b"\n\nassert len('a') == 1"
    module = ast.parse(source)
    rewrite.rewrite_asserts(module, source, os.path.join(ROOT, "probe.py"))
    made = checks.Checks.current = checks.Checks("")
    try:
        exec(compile(module, "<probe>", "exec"), {})
    finally:
        checks.Checks.current = None
    return made.kept == [{**made.kept[0], "passed": True, "actual": 1, "expected": 1}]


@lru_cache(maxsize=None)
def patch(rewrite: Any) -> bool:
    """Change pytest's rewriter, and say whether that works. A version for which it does not is left as it was."""
    try:
        rewriter = rewrite.AssertionRewriter
        before = [(rewriter, name, vars(rewriter)[name]) for name in ("run", "visit_Assert", "visit_Compare")]
        before += [(rewrite, name, vars(rewrite)[name]) for name in ("_read_pyc", "_write_pyc")]
    except (AttributeError, KeyError):
        return False
    with suppress(Exception):
        _patch(rewrite)
        if rewrite._write_pyc.__code__.co_argcount == before[-1][2].__code__.co_argcount and _works(rewrite):
            return True
    for owner, name, original in before:
        setattr(owner, name, original)
    return False


def _patch(rewrite: Any) -> None:
    rewriter = rewrite.AssertionRewriter
    run, visit_assert, visit_compare = rewriter.run, rewriter.visit_Assert, rewriter.visit_Compare
    read_pyc, write_pyc = rewrite._read_pyc, rewrite._write_pyc

    def run_and_import(self: Any, module: ast.Module) -> None:
        self.asrun_on = bool(in_project(str(self.module_path)))
        run(self, module)
        for i, statement in enumerate(module.body):
            if self.asrun_on and isinstance(statement, ast.Import) and statement.names[-1].asname == "@pytest_ar":
                added = ast.ImportFrom(rewrite.__name__, [ast.alias("_asrun_compared", COMPARED)], 0)
                for node in (added, added.names[0]):
                    vars(node).update(lineno=statement.lineno, end_lineno=statement.lineno, col_offset=0, end_col_offset=0)
                module.body.insert(i + 1, added)
                break

    def visit_Assert(self: Any, node: ast.Assert) -> Any:
        self.asrun_wanted = _equalities(node.test) if self.asrun_on else []
        return visit_assert(self, node)

    def visit_Compare(self: Any, node: ast.Compare) -> Any:
        start = len(self.statements)
        result = visit_compare(self, node)
        if node in self.asrun_wanted and _is_simple(node):
            _note(node, self.statements, start)
        return result

    def cache(source: object, pyc: Any) -> Any:
        """Keep code with these calls apart from code without."""
        return Path(pyc).with_suffix(".asrun.pyc") if in_project(str(source)) else pyc

    rewrite._asrun_compared = checks.Compared()
    rewriter.run, rewriter.visit_Assert, rewriter.visit_Compare = run_and_import, visit_Assert, visit_Compare
    rewrite._read_pyc = lambda source, pyc, *rest: read_pyc(source, cache(source, pyc), *rest)
    rewrite._write_pyc = lambda state, code, stat, pyc: write_pyc(state, code, stat, cache(code.co_filename, pyc))
