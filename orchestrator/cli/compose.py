"""`orchestrator compose`."""

from dataclasses import replace
from typing import Annotated

import typer

from orchestrator.cli.options import ConfigFile


def compose(
    config_file: ConfigFile = None,
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Run a calibration night instead.")] = False,
) -> None:
    """Print a Compose file that runs the config's paired job.

    Example: orchestrator compose --config configs/gpu-node.yaml > compose.yaml
    """
    from orchestrator.config import config_file_in_use, load_config, named_paths
    from orchestrator.runtimes.compose import STUDIES, compose_file
    from orchestrator.runtimes.description import STANDIN_IMAGE, Box, describe
    from orchestrator.secrets import is_secret
    from orchestrator.sides import resolve_sides

    file = config_file_in_use(config_file)
    config = load_config(file, {"runtime": "docker"})
    sides = list(resolve_sides(config).values())
    withheld = {name: "" for name, value in config.agent.env.items() if is_secret(name, value)}
    pairs = []
    for side in sides:
        pair = describe(config, side, STUDIES)
        pair = pair.with_agent_box(replace(pair.agent_box, env={**pair.agent_box.env, **withheld}))
        gpu = f"${{{side.engine.upper()}_GPU:-0}}" if config.real and config.rendering else None
        pairs.append(pair.on_gpu(gpu, config.rendering))
    roots = sides[0].setup.checkouts
    variables = ("LEADERBOARD_ROOT", "SCENARIO_RUNNER_ROOT", "CARLA_ROOT")
    env = (
        dict(zip(variables, (roots.leaderboard, roots.scenario_runner, roots.agents), strict=True))
        if roots
        else {}
    )
    files = (
        (file.resolve(), *named_paths(config), *pairs[0].agent_box.read_only)
        if file
        else pairs[0].agent_box.read_only
    )
    inputs = Box(STANDIN_IMAGE, (), env=env | withheld, read_only=files)
    options = ["--config", str(file.resolve())] if file else []
    print(compose_file(pairs, options, inputs, "calibrate" if calibrate else "run"), end="")
