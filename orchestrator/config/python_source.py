"""Finds the constants in Python source without running it: it imports `carla`, and may start or kill servers."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

_LONGEST_TEXT = 1000
_PLACEHOLDER = re.compile(r"\{\w+\}")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda left, right: float(left) * float(right),
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_CONVERSIONS = {"int": int, "float": float, "bool": bool}
_TEXT_METHODS = ("startswith", "endswith", "lower")


class _Unknown:
    """The value of whatever only a run could tell."""


UNKNOWN = _Unknown()


@dataclass(frozen=True)
class Constant:
    value: Any  # or UNKNOWN
    line: int


@dataclass(frozen=True)
class Call:
    name: str  # without its owner: `setup` for `self.agent.setup(...)`
    arguments: list[Any]
    keywords: dict[str, Any]
    line: int


class SourceReader:
    """Follows statements in order. A branch whose condition is unknown makes all that it sets unknown.

    `names` holds each variable as it is written, such as `self.rate` or `attributes['fov']`. The `given` ones
    keep their values, whatever the source assigns to them. Text such as `{width}` stands for a value that comes
    later: it can be passed on, and a condition on it is unknown.
    """

    def __init__(self, environment: Mapping[str, Any], given: Mapping[str, Any] | None = None) -> None:
        self._environment, self._given = environment, given or {}
        self._certain = True
        self._entries: dict[str, dict[Any, Constant]] = {}
        self.names: dict[str, Constant] = {}
        self.assignments: list[tuple[str, Constant]] = []  # every one, also in a branch that may not be taken
        self.calls: list[Call] = []

    def follow(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign(targets=targets, value=value):
                    self._assign(targets, self._value(value), statement.lineno)
                case ast.AnnAssign(target=target, value=ast.expr() as value):
                    self._assign([target], self._value(value), statement.lineno)
                case ast.AugAssign(target=target, op=op, value=value):
                    self._assign([target], self._value(ast.BinOp(target, op, value)), statement.lineno)
                case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr="update")) as call):
                    self._update(ast.unparse(owner), call)
                case ast.Expr(value=value) | ast.Return(value=ast.expr() as value):
                    self._value(value)
                case ast.If(test=test, body=body, orelse=otherwise):
                    self._branch(test, body, otherwise)
                case ast.Try(body=body) | ast.With(body=body) | ast.For(body=body) | ast.While(body=body):
                    self.follow(body)

    def follow_class(self, definition: ast.ClassDef) -> None:
        """Its constants, then each method in turn."""
        before = dict(self.names)
        self.follow(definition.body)
        own = {name: value for name, value in self.names.items() if before.get(name) is not value}
        self.names |= {f"{owner}.{name}": own[name] for name in own for owner in ("self", definition.name)}
        for method in definition.body:
            if isinstance(method, ast.FunctionDef):
                self.follow(method.body)

    def called(self, name: str) -> list[Call]:
        return [call for call in self.calls if call.name == name]

    def entries(self, name: str) -> dict[Any, Constant]:
        """Those of the dict with this name, however they were set. The key UNKNOWN stands for any others."""
        return self._entries.get(name, {})

    def _branch(self, test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt]) -> None:
        if _is_decided(condition := self._value(test)):
            self.follow(body if condition else otherwise)
            return
        certain, self._certain = self._certain, False
        self.follow([*body, *otherwise])
        self._certain = certain

    def _assign(self, targets: list[ast.expr], value: Any, line: int) -> None:
        for target in targets:
            name = ast.unparse(target)
            self.assignments.append((name, Constant(value, line)))
            self._store(self.names, name, value, line)
            if isinstance(target, ast.Subscript):
                key = self._value(target.slice)
                self._store_entries(
                    ast.unparse(target.value), {key if isinstance(key, str) else UNKNOWN: value}, line
                )
            else:
                if self._certain:
                    self._entries.pop(name, None)
                self._store_entries(name, value, line)

    def _update(self, name: str, call: ast.Call) -> None:
        for argument in call.args:
            self._store_entries(name, self._value(argument), call.lineno)
        for keyword in call.keywords:
            self._store_entries(name, {keyword.arg or UNKNOWN: self._value(keyword.value)}, call.lineno)

    def _store_entries(self, name: str, entries: Any, line: int) -> None:
        for key, value in (entries if isinstance(entries, dict) else {UNKNOWN: UNKNOWN}).items():
            self._store(self._entries.setdefault(name, {}), key, value, line)

    def _store(self, known: dict[Any, Constant], key: Any, value: Any, line: int) -> None:
        unchanged = key in known and known[key].value == value
        known[key] = Constant(value if self._certain or unchanged else UNKNOWN, line)

    def _value(self, node: ast.expr) -> Any:
        try:
            value = self._compute(node)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return UNKNOWN
        return UNKNOWN if isinstance(value, str | list) and len(value) > _LONGEST_TEXT else value

    def _known(self, *nodes: ast.expr | None) -> list[Any]:
        values = [self._value(node) if node else UNKNOWN for node in nodes]
        if UNKNOWN in values:
            raise LookupError
        return values

    def _decided(self, *nodes: ast.expr) -> list[Any]:
        values = self._known(*nodes)
        if not all(map(_is_decided, values)):
            raise LookupError
        return values

    def _compute(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name() | ast.Attribute():
                name = ast.unparse(node)
                return self._given[name] if name in self._given else self.names[name].value
            case ast.Subscript(value=owner, slice=key) if ast.unparse(owner) == "os.environ":
                return self._environment[self._known(key)[0]]
            case ast.Subscript() if ast.unparse(node) in self.names:
                return self.names[ast.unparse(node)].value
            case ast.Subscript(value=owner, slice=key):
                return operator.getitem(*self._known(owner, key))
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return self._known(*items)
            case ast.Dict(keys=keys, values=values):
                return dict(zip(self._known(*keys), map(self._value, values), strict=True))
            case ast.JoinedStr(values=parts):
                return "".join(self._known(*parts))
            case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
                return _text(*self._known(value))
            case ast.UnaryOp(op=op, operand=operand):
                return _OPERATORS[type(op)](*self._decided(operand))
            case ast.BinOp(left=left, op=op, right=right):
                return _OPERATORS[type(op)](*self._known(left, right))
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                return _OPERATORS[type(op)](*self._decided(left, right))
            case ast.BoolOp(op=op, values=values):
                return self._short_circuit(values, stop_at=isinstance(op, ast.Or))
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return self._value(body if self._decided(test)[0] else otherwise)
            case ast.Call():
                return self._call(node)
        return UNKNOWN

    def _short_circuit(self, nodes: list[ast.expr], stop_at: bool) -> Any:
        for node in nodes:
            [value] = self._decided(node)
            if bool(value) == stop_at:
                break
        return value

    def _call(self, node: ast.Call) -> Any:
        function = ast.unparse(node.func)
        arguments = [self._value(argument) for argument in node.args]
        keywords = {str(keyword.arg): self._value(keyword.value) for keyword in node.keywords}
        name = function.rpartition(".")[2]
        if self._certain:
            self.calls.append(Call(name, arguments, keywords, node.lineno))
        else:  # the first argument says what the call is about
            doubted = [*arguments[: len(arguments) > 1], *[UNKNOWN] * len(arguments)][: len(arguments)]
            self.calls.append(Call(name, doubted, dict.fromkeys(keywords, UNKNOWN), node.lineno))
        if UNKNOWN in arguments or keywords:
            return UNKNOWN
        if function in ("os.environ.get", "os.getenv"):
            return self._environment.get(*arguments)
        if function == "str":
            return _text(*arguments)
        if function in _CONVERSIONS and all(map(_is_decided, arguments)):
            return _CONVERSIONS[function](*arguments)
        if name in _TEXT_METHODS and isinstance(node.func, ast.Attribute):
            options = (tuple(each) if isinstance(each, list) else each for each in arguments)
            return getattr(str, name)(*self._decided(node.func.value), *options)
        return UNKNOWN


def _is_decided(value: Any) -> bool:
    return value is not UNKNOWN and not (isinstance(value, str) and _PLACEHOLDER.search(value))


def _text(value: Any) -> str:
    """Not of a list, which may hold itself many times over."""
    if isinstance(value, list | dict):
        raise TypeError
    return str(value)
