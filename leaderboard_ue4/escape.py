"""Gets a failure past the evaluator's `except Exception` blocks, which would turn it into a score."""

from __future__ import annotations

from typing import Any, Callable


class Escape(BaseException):
    """Carries `error` up to the harness."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def escaping(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call `original`, and raise any failure of it as an Escape."""
    try:
        return original(*arguments, **options)
    except Exception as error:
        raise Escape(error) from error
