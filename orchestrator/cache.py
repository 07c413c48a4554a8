"""What is worth keeping between studies. All of it can be deleted."""

import hashlib
import json
import os
from pathlib import Path


def path(kind: str, key: object) -> Path:
    """Where the entry for a JSON-able key belongs; it may not exist yet."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "carla-orchestrator" / kind / hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]
