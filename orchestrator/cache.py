"""What is worth keeping between studies. All of it can be deleted."""

import json
import os
from pathlib import Path

from routekit.files import text_hash


def path(kind: str, key: object) -> Path:
    """Where the entry for a JSON-able key belongs; it may not exist yet."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "carla-orchestrator" / kind / text_hash(json.dumps(key))[:24]
