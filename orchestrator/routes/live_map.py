"""A town's road network as an engine's own server has it."""

import tempfile
from pathlib import Path

from orchestrator import survey
from orchestrator.config import load_config
from orchestrator.runner import open_runner
from orchestrator.sides import resolve_sides
from orchestrator.study.folder import Study


def live_opendrive(engine: str, town: str, config_file: Path | None) -> str:
    config = load_config(
        config_file, {"engine": engine, "harness": "executor", "agent": "reference", "slots": 1}
    )
    side = resolve_sides(config)[engine]
    with (
        tempfile.TemporaryDirectory() as folder,
        open_runner(config, {engine: side}, Study(Path(folder))) as runner,
    ):
        return survey.maps_of(side, runner.survey([(side, [town])])[engine], [town])[town]
