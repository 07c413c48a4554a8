"""Drive agents on several CARLA releases, and tell a difference in Driving Score from noise.

    study = orchestrator.run("orchestrator.yaml", out="studies/a")
    study.summary.contrasts[0].difference
    pandas.DataFrame(study.episodes)

Nothing here prints; progress goes to the logger `orchestrator`. docs/api.md is the guide.
"""

import importlib
import logging
from typing import TYPE_CHECKING, Any

from orchestrator.errors import Unavailable
from orchestrator.version import __version__
from routekit.errors import InputError

if TYPE_CHECKING:
    from orchestrator.workflows.compare import compare
    from orchestrator.workflows.publish import Results, Unfinished, load, rescore, write_report
    from orchestrator.workflows.redrive import redrive
    from orchestrator.workflows.run import run

__all__ = [
    "InputError",
    "Results",
    "Unavailable",
    "Unfinished",
    "__version__",
    "compare",
    "load",
    "redrive",
    "rescore",
    "run",
    "write_report",
]

# Imported on first use, since `--help` and `status` must not wait for NumPy.
_WORKFLOWS = {
    "run": "run",
    "redrive": "redrive",
    "compare": "compare",
    **dict.fromkeys(("Results", "Unfinished", "load", "rescore", "write_report"), "publish"),
}

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _WORKFLOWS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"orchestrator.workflows.{_WORKFLOWS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
