"""Each command and API function at a usual size and at ten times that, on the stand-in.

    python -m benchmarks.commands FOLDER [ROW ...]

FOLDER keeps the inputs for the next time. The studies repeat one driven study's attempts under more seeds, and the
calibrations repeat one driven night. The row with scenarios needs TOWN10HD, the path of that OpenDRIVE file.
`compare` on result files has its own benchmark.
"""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.config.engines import package_folder
from orchestrator.results.calibration import BASELINE_NIGHTS, CalibrationHistory
from orchestrator.study.folder import StudyFolder
from routekit.episode.file import FILE_NAME as EPISODE_FILE
from routekit.routes.route_xml import read_routes, routes_xml

TOWN = package_folder("carla_standin") / "data" / "Gridley.xodr"
SCENARIOS = package_folder("orchestrator") / "data" / "routes" / "town10hd-scenarios" / "routes.xml"
SCENARIO_TOWN = os.environ.get("TOWN10HD")
NIGHT = ("calibrate", "--engine=ue4", "--route=0", "--route=1", "--route=2")
# A small parent, since a child's peak memory starts at its parent's size.
METER = """
import resource, subprocess, sys, time
started = time.monotonic()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def cli(*arguments):
    return ["-m", "orchestrator", *map(str, arguments)]


def api(function, *arguments, **options):
    return ["-c", f"import orchestrator; orchestrator.{function}(*{list(map(str, arguments))}, **{options})"]


def measure(arguments):
    """Wall seconds, CPU seconds of all its processes, and the peak MB of the largest."""
    done = subprocess.run([sys.executable, "-c", METER, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}\n{done.stderr}"
    return list(map(float, done.stdout.split()))


@dataclass(frozen=True)
class Size:
    """Makes each input when it is first wanted. At `scale` 1: 120 episodes, 100 routes or 100 nights."""

    folder: Path
    scale: int

    @property
    def count(self):
        return 100 * self.scale

    def kept(self, name, make):
        if not (path := self.folder / name).exists():
            make(path)
        return path

    def new(self):
        return tempfile.mkdtemp(dir=self.folder, prefix="out-")

    def driven(self):
        return self.kept("driven", lambda out: measure(cli("run", "--seeds=1", "--reruns=0", f"--out={out}")))

    def study(self):
        return self.kept(f"study{self.scale}", functools.partial(with_seeds, self.driven(), 5 * self.scale))

    def explained(self):
        """The study, with the controls that `explain` drove for the small one."""
        controls = Path("episodes", "controls")
        if not (self.driven() / controls).exists():
            measure(cli("explain", self.driven()))
        if not (self.study() / controls).exists():
            shutil.copytree(self.driven() / controls, self.study() / controls, copy_function=os.link)
        return self.study()

    def generate(self, out):
        return cli("routes", "generate", f"--map={TOWN}", f"--pool={self.count}", f"--out={out}")

    def routes(self):
        return self.kept(f"routes{self.scale}", lambda out: measure(self.generate(out))) / "routes.xml"

    def scenario_routes(self):
        routes = (read_routes(SCENARIOS) * self.count)[: self.count]
        text = routes_xml(replace(route, id=str(number)) for number, route in enumerate(routes))
        return self.kept(f"scenarios{self.scale}.xml", lambda file: file.write_text(text))

    def calibration(self):
        first = self.kept("night", lambda out: measure(cli(*NIGHT, f"--out={out}")))
        return self.kept(f"calibration{self.scale}", functools.partial(with_nights, first, self.count))

    def reuse(self):
        return {"reuse": [str(self.study())], "seeds": 5 * self.scale, "reruns": 0, "out": self.new()}


def with_seeds(original, seeds, folder):
    left_out = shutil.ignore_patterns("registration.json", "controls", "explain.json")
    study = StudyFolder(Path(shutil.copytree(original, folder, ignore=left_out)))
    manifest = study.manifest()
    manifest.route_seeds = [(route.id, seed, 0) for seed in range(seeds) for route in manifest.routes]
    study.save(manifest)
    for episode in manifest.episodes:
        if episode.seed:
            copy = study.attempts.folder(episode)
            shutil.copytree(study.attempts.folder(episode._replace(seed=0)), copy, copy_function=os.link)
            for file in copy.glob(f"*/{EPISODE_FILE}"):
                told = json.loads(file.read_bytes()) | {"traffic_seed": episode.traffic_seed}
                file.unlink()
                file.write_text(json.dumps(told))


def with_nights(original, count, folder):
    history = CalibrationHistory.read(Path(shutil.copytree(original, folder)))
    quiet = history.nights[0].model_copy(update={"status": "quiet"})
    history.nights = history.nights[:1] * BASELINE_NIGHTS + [quiet] * (count - BASELINE_NIGHTS)
    history.write(folder)


def reusing(settings):
    options = {**settings, "reuse": settings["reuse"][0]}
    return cli("run", *(f"--{name}={value}" for name, value in options.items()))


ROWS = {
    "--help": lambda _: cli("--help"),
    "status": lambda size: cli("status", size.study()),
    "report": lambda size: cli("report", size.study()),
    "rescore": lambda size: cli("rescore", size.study(), "--rules=leaderboard-2.1"),
    "compare": lambda size: cli("compare", size.study()),
    "plan --pilot": lambda size: cli("plan", f"--pilot={size.study()}", f"--routes={size.count}"),
    "clip": lambda size: cli("clip", size.study(), "--route=0", "--at=5"),
    "run --reuse": lambda size: reusing(size.reuse()),
    "load()": lambda size: api("load", size.study()),
    "write_report()": lambda size: api("write_report", size.study()),
    "rescore(stall_s)": lambda size: api("rescore", size.study(), stall_s=20),
    "compare()": lambda size: api("compare", size.study()),
    "run(reuse)": lambda size: api("run", **size.reuse()),
    "routes generate --pool": lambda size: size.generate(size.new()),
    "routes check": lambda size: cli("routes", "check", size.routes(), f"--map={TOWN}"),
    "routes check, with scenarios": lambda size: (
        SCENARIO_TOWN and cli("routes", "check", size.scenario_routes(), f"--map={SCENARIO_TOWN}")
    ),
    "routes subset": lambda size: cli("routes", "subset", size.routes(), f"--count={size.count // 2}"),
    "calibrate": lambda size: cli(*NIGHT, f"--out={size.calibration()}"),
    "selftest --check": lambda size: cli(
        *("selftest", "--engine=ue4", "--check=red_light", f"--routes={size.routes()}"),
        *(f"--map={TOWN}", f"--out={size.new()}"),
    ),
    "selftest": lambda size: size.scale == 1 and cli("selftest", "--engine=ue4", f"--out={size.new()}"),
    "explain": lambda size: size.scale == 1 and cli("explain", without_controls(size.driven())),
    "explain, again": lambda size: cli("explain", size.explained()),
}


def without_controls(study):
    shutil.rmtree(study / "episodes" / "controls", ignore_errors=True)
    return study


def cell(arguments):
    return "{:.2f} s, {:.2f} s, {:.0f} MB".format(*measure(arguments)) if arguments else ""


def main(folder, *names):
    (folder := Path(folder).resolve()).mkdir(exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    print("| Wall, CPU, memory | Usual size | Ten times that |\n|---|--:|--:|")
    for name in names or ROWS:
        cells = [cell(ROWS[name](Size(folder, scale))) for scale in (1, 10)]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
