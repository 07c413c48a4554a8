"""The cache in ~/.cache/carla-orchestrator, which saves time between studies. All of it can be deleted."""

import contextlib
import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from routekit.files import file_hash, text_hash, write_json


def path(kind: str, key: object) -> Path:
    """Where the entry for a JSON-able key belongs; it may not exist yet."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "carla-orchestrator" / kind / text_hash(json.dumps(key))[:24]


def json_value(kind: str, key: object, compute: Callable[[], Any]) -> Any:
    """The stored value, or else the computed one, which is stored if the cache can be written."""
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path(kind, key).read_bytes())
    value = compute()
    with contextlib.suppress(OSError):
        write_json(path(kind, key), value, indent=None)
    return value


@functools.cache
def source_hash(*patterns: str) -> str:
    """A hash of our source files that match, such as `routekit/routes/*.py`. In a key, it makes an edit a miss."""
    root = Path(__file__).parents[1]
    return text_hash("".join(file_hash(file) for pattern in patterns for file in sorted(root.glob(pattern))))
