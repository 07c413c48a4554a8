"""The built-in agents: ordinary agent files that need no checkout. This module needs no `carla`."""

from pathlib import Path

BUILT_IN = {name: Path(__file__).with_name(f"{name}.py") for name in ("reference", "noisy")}
