"""`orchestrator explain`: controls that tell which of harness, world, physics and rendering differ."""

from typing import Any

FILE_NAME = "explain.json"
FACTORS = ("harness", "world", "physics", "rendering")

Figures = dict[str, Any]  # a part of that file; docs/explain.md explains each key


def not_run(reason: str) -> Figures:
    return {"ran": False, "differs": False, "reason": reason}


def measured(differs: bool, **figures: Any) -> Figures:
    return {"ran": True, "differs": bool(differs), "reason": None, **figures}
