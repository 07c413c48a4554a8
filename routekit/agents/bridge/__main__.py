"""The agent's own process, for one episode: `python -m routekit.agents.bridge FOLDER [--stall-s SECONDS]`."""

from __future__ import annotations

import argparse
import faulthandler
import importlib.util
import os
import sys
from pathlib import Path

from routekit.agents.bridge import values
from routekit.episode import debugger


def main() -> None:
    parser = argparse.ArgumentParser(description="Host the agent for the harness that works in FOLDER.")
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--stall-s", type=float, help="print a traceback of any longer call")
    options = parser.parse_args()
    faulthandler.enable()
    client = importlib.util.find_spec("carla")
    if not (client and client.origin):  # a mere folder of that name is no client
        sys.modules["carla"] = values
    from routekit.agents.bridge.service import Service

    debugger.prepare_debuggers(options.folder)
    status = 0
    try:
        Service(options.folder, options.stall_s).serve()
    except KeyboardInterrupt:
        status = debugger.INTERRUPTED_STATUS
    sys.stdout.flush()
    os._exit(status)  # whatever threads the agent has left


if __name__ == "__main__":
    main()
