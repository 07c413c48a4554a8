"""The renderer's process, for one crossed episode: `python -m routekit.mirror FOLDER`."""

from __future__ import annotations

import argparse
import faulthandler
import os
import sys
import traceback
from pathlib import Path

from routekit.mirror.service import Service


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the world of the harness that works in FOLDER.")
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    service, status = Service(parser.parse_args().folder), 0
    faulthandler.enable()
    try:
        service.serve()
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)  # both clients can abort or hang while the interpreter shuts down


if __name__ == "__main__":
    main()
