"""Tells from an agent's source whether it works without SAVE_PATH. Many take it as the sign to collect data."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path

from orchestrator.config.evaluator_source import source_of

_GETTERS = ("os.environ.get", "os.getenv", "environ.get", "getenv")
_NAME = repr("SAVE_PATH")  # as `ast.unparse` writes it


def only_asks_for_save_path(file: Path) -> bool:
    """Whether the agent's modules test if it is set, and none of them uses it without such a test."""
    modules = _with_neighbours(file)
    others = [module for module in modules if not _tests_it(module)]
    return len(others) < len(modules) and not any(map(_needs_it, others))


def _with_neighbours(file: Path) -> list[ast.Module]:
    """The file, and the files beside it that it imports, directly or not."""
    files, modules = [file], []
    for each in files:
        with contextlib.suppress(
            SyntaxError, ValueError, RecursionError, MemoryError
        ):  # its import will tell
            modules.append(ast.parse(source_of(each)))
            imported = {file.with_name(f"{name}.py") for name in _imported_names(modules[-1])}
            files += [other for other in imported if other not in files and other.is_file()]
    return modules


def _imported_names(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None), *(alias.name for alias in node.names)]
            yield from (name.rpartition(".")[2] for name in names if name)


def _tests_it(module: ast.Module) -> bool:
    holders = {
        ast.unparse(target)
        for node in ast.walk(module)
        if isinstance(node, ast.Assign) and _may_be_none(node.value)
        for target in node.targets
    }
    return any(
        _may_be_none(node)
        or (
            isinstance(node, ast.Name | ast.Attribute | ast.Constant)
            and ast.unparse(node) in {_NAME, *holders}
        )
        for node in _tested(module)
    )


def _tested(module: ast.Module) -> Iterator[ast.expr]:
    """The expressions whose truth or presence is asked for."""
    for node in ast.walk(module):
        match node:
            case ast.If(test=test) | ast.IfExp(test=test) | ast.Compare(left=test):
                yield test
            case ast.UnaryOp(op=ast.Not(), operand=test) | ast.Call(func=ast.Name(id="bool"), args=[test]):
                yield test
            case ast.BoolOp(op=ast.And(), values=values):
                yield from values


def _needs_it(module: ast.Module) -> bool:
    """Whether it takes the value as given, as in `os.environ["SAVE_PATH"]` or `Path(os.getenv("SAVE_PATH"))`."""
    for node in ast.walk(module):
        if isinstance(node, ast.Subscript) and getattr(node.slice, "value", None) == "SAVE_PATH":
            return True
        if isinstance(node, ast.Call | ast.BinOp) and any(map(_may_be_none, ast.iter_child_nodes(node))):
            return True
    return False


def _may_be_none(node: ast.AST) -> bool:
    """Whether it reads the variable with no default, or an empty one."""
    match node:
        case ast.Call(func=function, args=[ast.Constant(value="SAVE_PATH"), *default]):
            is_empty = all(isinstance(each, ast.Constant) and not each.value for each in default)
            return is_empty and ast.unparse(function) in _GETTERS
    return False
