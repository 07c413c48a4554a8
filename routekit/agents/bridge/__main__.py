"""The agent's own process, for one episode: `python -m routekit.agents.bridge FOLDER --stall-s SECONDS`."""

from __future__ import annotations

import argparse
import faulthandler
import importlib.util
import os
import sys
from pathlib import Path

from routekit.agents.bridge import values


def main() -> None:
    parser = argparse.ArgumentParser(description="Host the agent for the harness that works in FOLDER.")
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--stall-s", type=float, required=True, help="print a traceback of any longer call")
    options = parser.parse_args()
    faulthandler.enable()
    client = importlib.util.find_spec("carla")
    if not (client and client.origin):  # a mere folder of that name is no client
        sys.modules["carla"] = values
    from routekit.agents.bridge.service import Service

    Service(options.folder, options.stall_s).serve()
    sys.stdout.flush()
    os._exit(0)  # whatever threads the agent has left


if __name__ == "__main__":
    main()
