"""Which scenario classes a scenario_runner checkout has."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from routekit.errors import InputError


@functools.lru_cache(maxsize=None)
def checkout_kinds(scenario_runner: Path) -> dict[str, str]:
    """The module of each class in the files that the evaluator searches for scenarios. None of their code is run."""
    if not (files := sorted(scenario_runner.glob("srunner/scenarios/*.py"))):
        raise InputError(
            f"{scenario_runner} has no srunner/scenarios; "
            "point SCENARIO_RUNNER_ROOT or `checkouts.scenario_runner` at the right folder"
        )
    try:
        sources = {file.stem: file.read_text("utf-8-sig", "replace") for file in files}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; repair the checkout") from error
    return {
        kind: f"srunner.scenarios.{name}"
        for name, source in sources.items()
        for kind in re.findall(r"^class\s+(\w+)\s*[(:]", source, re.MULTILINE)
    }
