"""Changing what the evaluator's classes do in this process, without touching their files."""

from __future__ import annotations

import functools
from typing import Any, Callable


def around(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Calls of `owner.name(...)` become `wrapper(original, ...)`. For a method, `self` comes after it."""
    original = getattr(owner, name)

    @functools.wraps(original, updated=())
    def wrapped(*arguments: Any, **options: Any) -> Any:
        return wrapper(original, *arguments, **options)

    setattr(owner, name, wrapped)


def nothing(*_: Any, **__: Any) -> None:
    pass


class Escape(BaseException):
    """Carries a failure past the evaluator, which would turn any Exception into a score."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def escaping(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return original(*arguments, **options)
    except Exception as error:
        raise Escape(error) from error
