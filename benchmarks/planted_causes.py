"""Does `orchestrator explain` find exactly what was planted? The example camera agent, on all built-in routes.

python -m benchmarks.planted_causes [--model NAME] [--out FOLDER] [CASE...]     exits 1 on a wrong finding
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

AGENT = Path(__file__).parents[1] / "examples" / "camera_agent.py"
CASES = {  # the candidate's look and physics; the baseline has those of 0.9.15
    "neither": ("0.9.15", "0.9.15"),
    "look": ("0.10.0", "0.9.15"),
    "physics": ("0.9.15", "0.10.0"),
    "both": ("0.10.0", "0.10.0"),
    "harmless-look": ("dusk", "0.9.15"),
}


def orchestrator(*arguments: str | Path) -> Any:
    command = [sys.executable, "-m", "orchestrator", *arguments, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def finds_what_was_planted(case: str, folder: Path, options: list[str]) -> bool:
    look, physics = CASES[case]
    profile = folder / f"{case}-profile.yaml"  # `--physics` swaps the steering law too
    profile.write_text("version: 0.10.0\n" + "traits: {steering_exponent: 1}" * (physics == "0.9.15"))
    engines = {"ue5": {"profile": profile.name, "server_args": ["--look", look, "--physics", physics]}}
    config, study = folder / f"{case}.yaml", folder / case
    config.write_text(json.dumps({"agent": str(AGENT), "seeds": 1, "reruns": 0, "engines": engines}))
    totals = orchestrator("run", "--config", config, "--out", study)["totals"]
    found = orchestrator("explain", study, *options)
    differing = {name for name in ("harness", "world", "physics", "rendering") if found[name]["differs"]}
    planted = {"rendering"} if look != "0.9.15" else set()
    planted |= {"physics", "world"} if physics != "0.9.15" else set()
    kid = found["rendering"]["kid"]
    print(
        f"{case}: DS {totals['baseline']['mean']:.1f} to {totals['candidate']['mean']:.1f} "
        f"({found['gap']['verdict']}), differing {sorted(differing)}, suspects {found['suspects']}, "
        f"KID {kid and round(kid['value'], 4)}",
        flush=True,
    )
    return differing == planted and ("rendering" in found["suspects"]) == (look == "0.10.0")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--model")
    parser.add_argument("--out", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = given.out or Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        options = ["--model", given.model] if given.model else []
        right = [finds_what_was_planted(case, out, options) for case in given.cases or CASES]
    sys.exit(int(not all(right)))
