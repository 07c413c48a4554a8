"""The renderer's process, for one crossed episode: `python -m routekit.mirror FOLDER`."""

from __future__ import annotations

import argparse
import faulthandler
from pathlib import Path

from routekit.mirror.service import Service
from routekit.world.exiting import exit_afterwards


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the world of the harness that works in FOLDER.")
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    service = Service(parser.parse_args().folder)
    faulthandler.enable()
    with exit_afterwards():
        service.serve()


if __name__ == "__main__":
    main()
