"""What to tell the user when the agent cannot be imported or set up."""

from __future__ import annotations

import errno
import os
import sys
import traceback
from pathlib import Path

_CHECKOUT_PACKAGES = ("leaderboard", "srunner", "agents")
_REMOVED_IN_3_12 = ("imp", "distutils", "asyncore", "asynchat")
_LEVELS = 3  # of folders above the agent's file in which a missing package is looked for


def remedy(error: BaseException, agent_file: Path) -> str:
    """Advice to append to the error's message, starting with a semicolon; empty if there is none."""
    if isinstance(error, ImportError):
        return f"; {_for_import(error, agent_file)}"
    if isinstance(error, KeyError) and _is_from_environ(error):
        return f"; {_for_variable(str(error.args[0]))}"
    if isinstance(error, FileNotFoundError) and "+RouteScenario_" in str(error.filename or error):
        return '; its profile appends the episode\'s name to the config, and `agent.config_suffix: ""` stops that'
    if isinstance(error, IndexError) and "split(" in (
        traceback.extract_tb(error.__traceback__)[-1].line or ""
    ):
        return "; if it expects more parts in its config, set `agent.profile: bench2drive` or `agent.config_suffix`"
    if isinstance(error, TypeError) and "positional argument" in str(error):
        is_ours = "routekit" in Path(traceback.extract_tb(error.__traceback__)[-1].filename).parts
        return "; set `agent.profile` to that of the evaluator that it is made for" * is_ours
    return ""


def read_only_remedy(error: BaseException) -> str:
    if not isinstance(error, OSError) or error.errno != errno.EROFS:
        return ""
    return (
        "; a container gets your folders read-only, so let it write under $SAVE_PATH or ~, move its earlier output "
        "out of its working folder, or choose another `agent.workdir`"
    )


def _for_import(error: ImportError, agent_file: Path) -> str:
    package = (error.name or "").partition(".")[0]
    if package in _CHECKOUT_PACKAGES:
        return (
            "point LEADERBOARD_ROOT, SCENARIO_RUNNER_ROOT and CARLA_ROOT at checkouts that have it, of leaderboard "
            "2.0 or later: a 1.0 checkout lends only its base class"
        )
    if package in _REMOVED_IN_3_12 and sys.version_info >= (3, 12):
        return f"Python 3.12 removed {package}, so run the agent with Python 3.11 or older"
    installed = getattr(sys.modules.get(package), "__file__", None)
    folder = _folder_holding(package, agent_file) if package else None
    if folder and not (installed and folder in Path(installed).parents):
        return f"{package} is in {folder}, so add that folder to `agent.python_path`"
    if installed:
        return (
            f"the {package} at {Path(installed).parent} lacks it, so use the version that the agent asks for"
        )
    if not isinstance(error, ModuleNotFoundError):
        return "a package is installed but does not load, so install what it lacks where the agent runs"
    return (
        "install it in the environment that runs the agent, or if it is the agent's own, add its folder to "
        "`agent.python_path`"
    )


def _folder_holding(package: str, agent_file: Path) -> Path | None:
    """Near the agent: above it, or one folder down from there."""
    above = [
        folder for folder in list(agent_file.parents)[:_LEVELS] if folder not in (Path.home(), folder.parent)
    ]
    for pattern in (package, f"{package}.py", f"*/{package}/__init__.py"):
        for folder in above:
            for found in sorted(folder.glob(pattern)):
                if found.is_file() or found in agent_file.parents or any(found.glob("*.py")):
                    return found.parent.parent if found.name == "__init__.py" else found.parent
    return None


def _is_from_environ(error: KeyError) -> bool:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return frames[-1].f_globals is vars(os) and bool(error.args)


def _for_variable(name: str) -> str:
    if name == "SAVE_PATH":
        return "set `agent.save_path: true` to give it a folder of the attempt's"
    advice = f"give the variable {name} a value under `agent.env`"
    if "SAVE_PATH" in os.environ:
        advice += (
            ", or set `agent.save_path: false` if it takes SAVE_PATH as the sign to collect training data"
        )
    return advice
