"""One line of the doctor's list."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """`note` is worth knowing before publishing, and stops no run."""

    name: str
    status: Literal["ok", "note", "failed"]
    detail: str
    remedy: str = ""


def failure(name: str, error: Exception, remedy: str) -> Check:
    """A failed check from one of our errors. Its message has a remedy already; `remedy` adds the next step."""
    return Check(name, "failed", str(error), remedy)
