"""A town's road network as an engine's own server has it."""

import tempfile
from pathlib import Path

from orchestrator.config.loading import load_config
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision import server_facts
from orchestrator.workflows.runner import arms_of, open_runner, with_simulator_found


def live_opendrive(engine: str, town: str, config_file: Path | None) -> str:
    config = load_config(
        config_file, {"engine": engine, "drop_scenarios": True, "agent": "reference", "slots": 1}
    )
    arms = arms_of(with_simulator_found(config).with_executor())
    arm = arms[engine]
    with (
        tempfile.TemporaryDirectory() as folder,
        open_runner(config.execution, arms, StudyFolder(Path(folder))) as runner,
    ):
        world = arm.engine.world
        return server_facts.maps_of(world, runner.ask_servers([(arm, [town])])[world.name], [town])[town]
