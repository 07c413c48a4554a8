"""Replaces attributes of upstream's modules and classes for a while."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator, Sequence, Tuple

Replacement = Tuple[Any, str, Any]  # the owner, the attribute's name, and the value to give it


@contextlib.contextmanager
def replaced(replacements: Sequence[Replacement]) -> Iterator[None]:
    originals = [(owner, name, vars(owner)[name]) for owner, name, _ in replacements]
    for replacement in replacements:
        setattr(*replacement)
    try:
        yield
    finally:
        for original in originals:
            setattr(*original)
