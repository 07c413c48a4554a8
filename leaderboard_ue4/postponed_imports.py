"""Spares each episode's process the packages that the evaluator imports and, as we run it, never uses."""

from __future__ import annotations

import contextlib
import importlib
import sys
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Iterator


class _Postponed(ModuleType):
    """Imports the real module when it is asked for an attribute."""

    def __getattr__(self, attribute: str) -> Any:
        self._withdraw()
        return getattr(importlib.import_module(self.__name__), attribute)

    def _withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextlib.contextmanager
def postponed_imports(*names: str) -> Iterator[None]:
    """Code that imports one of these packages meanwhile loads it at its first use. Later code imports it as usual."""
    modules = {name: _Postponed(name) for name in names if name not in sys.modules and find_spec(name)}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for module in modules.values():
            module._withdraw()
