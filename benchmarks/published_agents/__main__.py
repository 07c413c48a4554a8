"""Does each published agent get from us the plan, sensors and tick rate that its own evaluator gives it?

    python -m orchestrator.runtimes.netns python -m benchmarks.published_agents OUT MAP.xodr ROUTES.xml \
        --ue4-python EXE --ue5-python EXE [--agent NAME]...

Each agent drives the first route on both engines, and then starts it under its own evaluator. The route should be
straight, as the faked networks aim at the next target point. Needs the repositories in $TEST_CHECKOUTS (tcp,
interfuser, sparsedrive, fail2drive, garage and carla), and interpreters with what those agents import.
"""

import argparse
import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.arguments import absolute
from benchmarks.plain_evaluator import standin_server
from routekit.routes.route_xml import read_routes, routes_xml
from tests.support import ROOT, checkout, orchestrator

SITE = Path(__file__).with_name("site").resolve()


class Published(NamedTuple):
    file: str
    config: str = ""
    evaluator: str = "leaderboard_evaluator"  # as its README starts it
    track: str = "SENSORS"
    variables: tuple = ()  # that its launch script exports
    version_1: bool = False


SAVES = (("SAVE_PATH", "saved"), ("ROUTES", "routes.xml"))
AGENTS = {
    "tcp": Published("leaderboard/team_code/tcp_agent.py", "weights.ckpt", variables=SAVES, version_1=True),
    "interfuser": Published(
        "leaderboard/team_code/interfuser_agent.py",
        "{repository}/leaderboard/team_code/interfuser_config.py",
        variables=SAVES,
        version_1=True,
    ),
    "sparsedrive": Published(
        "leaderboard/team_code/sparsedrive_b2d_agent.py",
        "sparsedrive_stage2.py+weights.pth",
        variables=(*SAVES, ("IS_BENCH2DRIVE", "True")),
    ),
    "fail2drive": Published("team_code/autopilot.py", evaluator="leaderboard_evaluator_local", track="MAP"),
    "garage": Published("team_code/autopilot.py", evaluator="leaderboard_evaluator_local", track="MAP"),
}


def config_text(agent, repository, options):
    """No line says what the agent needs. `python_path` brings the fakes."""
    lines = [
        f"map: {options.map}",
        "routes: routes.xml",
        "agent:",
        f"  file: {repository / agent.file}",
        f"  python_path: [{SITE}]",
        f"engines: {{ue4: {{python: {options.ue4_python}}}, ue5: {{python: {options.ue5_python}}}}}",
    ]
    if agent.config:
        lines.insert(4, f"  config: {agent.config.format(repository=repository)}")
    if not agent.version_1:
        own = ", ".join(f"{name}: {repository / name}" for name in ("leaderboard", "scenario_runner"))
        lines.append(f"checkouts: {{{own}, carla: {checkout('carla')}}}")
    return "".join(f"{line}\n" for line in lines)


def given_in(log):
    text = log.read_text(errors="replace")
    return json.loads(text.partition("\nGIVEN ")[2].partition("\n")[0]) if "\nGIVEN " in text else None


def under_ours(folder):
    """By engine: the episode's row, and what the agent was given."""
    import pandas

    how = ("--seeds", "1", "--reruns", "0", "--traffic", "none", "--out", "study")
    done = orchestrator("run", *how, "--set", "timeouts.tick_s=120", cwd=folder, timeout=None)
    (folder / "run.log").write_text(done.stdout + done.stderr)
    if done.returncode:
        raise SystemExit(done.stderr)
    rows = pandas.read_csv(folder / "study/episodes.csv").itertuples()
    return {row.engine: (row, given_in(folder / "study" / row.folder / "harness.log")) for row in rows}


def under_its_own(agent, repository, route, folder, options):
    roots = [repository / "leaderboard", repository / "scenario_runner", checkout("carla/PythonAPI/carla")]
    program = roots[0] / f"leaderboard/{agent.evaluator}.py"
    if agent.version_1:
        points = "".join(f'<waypoint x="{x}" y="{y}" z="{z}"/>' for x, y, z in route.keypoints)
        text = f'<routes><route id="0" town="Carla/Maps/{route.town}">{points}</route></routes>'
        (folder / "scenarios.json").write_text('{"available_scenarios": []}')
        start = ["-m", "benchmarks.published_agents.version_1", *roots, "--scenarios=scenarios.json"]
    else:  # Bench2Drive names its record after a scenario, which is dropped if it lies off the route
        far = (
            '<scenario name="Far" type="ControlLoss"><trigger_point x="1e6" y="0" z="0" yaw="0"/></scenario>'
        )
        text = routes_xml([route]).replace("<scenarios/>", f"<scenarios>{far}</scenarios>")
        start = [ROOT / "benchmarks/bench2drive_unarmed.py", program]
    (folder / "own.xml").write_text(text)
    for name in ("leaderboard", "team_code"):  # evaluators and agents open files from the repository's root
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(
                checkout("b2d/leaderboard") if name == "leaderboard" else repository / name
            )
    variables = {
        **dict(agent.variables),
        **{"STOP_ONCE_NOTED": "1", "PYTHONDONTWRITEBYTECODE": "1", "SCENARIO_RUNNER_ROOT": str(roots[1])},
        "PYTHONPATH": os.pathsep.join(map(str, [SITE, *roots, repository, ROOT])),
    }
    with standin_server(options.map, ()) as (_, port), (folder / "own.log").open("w") as log:
        command = [
            *(
                options.ue4_python,
                *start,
                "--routes=own.xml",
                "--checkpoint=own.json",
                f"--track={agent.track}",
            ),
            *(
                f"--agent={repository / agent.file}",
                f"--agent-config={agent.config.format(repository=repository)}",
            ),
            f"--port={port}",
            f"--{'trafficManagerPort' if agent.version_1 else 'traffic-manager-port'}={port + 3}",
        ]
        subprocess.run(
            command, cwd=folder, env={**os.environ, **variables}, stdout=log, stderr=log, timeout=180
        )
    return given_in(folder / "own.log")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("out", "map", "routes"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("--ue4-python", required=True)
    parser.add_argument("--ue5-python", required=True)
    parser.add_argument("--agent", choices=AGENTS, action="append")
    options = parser.parse_args()
    route, differences = replace(read_routes(options.routes)[0], id="0"), 0
    for name in options.agent or AGENTS:
        agent, repository, folder = AGENTS[name], checkout(name), options.out / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "routes.xml").write_text(routes_xml([route]))
        (folder / "orchestrator.yaml").write_text(config := config_text(agent, repository, options))
        ours, own = under_ours(folder), under_its_own(agent, repository, route, folder, options)
        if own is None:
            raise SystemExit(f"{name} did not drive under its own evaluator: {folder / 'own.log'}")
        plans = ", ".join(str(len(plan)) for plan in own["plans"].values())
        print(
            f"{name}: {len(config.splitlines())} lines of config; its evaluator gives steps of {own['step_s']} s,"
        )
        print(f"  plans of {plans} points and {len(own['sensors'])} sensors")
        for engine, (row, given) in ours.items():
            unequal = [key for key in own if not given or given[key] != own[key]]
            differences += len(unequal)
            verdict = f"DIFFERENT {', '.join(unequal)}" if unequal else "all equal"
            print(
                f"  {engine}: {verdict}; {row.status}, {row.completion:g}% of the route, {row.ds:g} DS",
                flush=True,
            )
    raise SystemExit(bool(differences))


if __name__ == "__main__":
    main()
