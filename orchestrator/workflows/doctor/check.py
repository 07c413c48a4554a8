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
    """Our errors end on their own remedy, so `remedy` only says where to go from there."""
    return Check(name, "failed", str(error), remedy)
