"""Does `explain --cross` find the planted shares of a gap? Both the look and the physics change, on the stand-in.

python -m benchmarks.planted_split [--out FOLDER] [--slots N] [CASE...]     exits 1 on a wrong finding

The truth comes from two plain stand-ins that have only the one change or only the other, and no mirror.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.planted_causes import orchestrator

AGENT = Path(__file__).with_name("planted_agent.py")
TOLERANCE_DS = 5.0
CASES = {  # what the agent minds, and the candidate's look
    "look": ("look", "0.10.0"),
    "physics": ("physics steering", "0.10.0"),
    "both": ("look physics steering", "0.10.0"),
    "noisy-look": ("noisy look", "0.10.0"),
    "noisy-physics": ("noisy physics", "0.10.0"),
    "noisy-both": ("noisy look physics", "0.10.0"),
    "noisy-harmless-look": ("noisy look physics", "dusk"),
}


def means(study: Path, minds: str, engines: dict[str, Any], slots: int) -> list[float]:
    """Run a study of these engines. A noisy agent gets routes enough for a verdict."""
    config = {
        "agent": {"file": str(AGENT), "config": minds},
        "engine": list(engines),
        "engines": engines,
        "route_ids": list(range(10)) if "noisy" in minds else [0, 4],
        **{"seeds": 1, "reruns": 0, "traffic": "none", "limits": {"max_ticks": 150}, "slots": slots},
    }
    study.with_suffix(".yaml").write_text(json.dumps(config))
    return [
        arm["mean"]
        for arm in orchestrator("run", "--config", study.with_suffix(".yaml"), "--out", study)["arms"]
    ]


def finds_what_was_planted(case: str, folder: Path, slots: int) -> bool:
    minds, look = CASES[case]
    # Only the steady agents meet the steering curve, which saves the noisy ones an arm.
    physics = {"profile": "0.10.0", "linear_steering": "steering" not in minds}
    engines = {"ue4": {}, "ue5": physics | {"server_args": ["--look", look]}}
    singly = {
        "look": {"profile": "0.9.15", "server_args": ["--look", look]},
        "physics": physics | {"server_args": ["--look", "0.9.15"]},
    }
    if not physics["linear_steering"]:
        singly["linear"] = singly["physics"] | {"linear_steering": True}
    neither, both = means(folder / case, minds, engines, slots)
    only_look, only_physics, *linear = means(folder / f"{case}-truth", minds, singly, slots)
    found = orchestrator("explain", folder / case, "--cross")["cross"]
    compared = {
        "total": (found["total"], both - neither),
        "rendering": (found["rendering"], (only_look - neither + both - only_physics) / 2),
        "world": (found["world"], (only_physics - neither + both - only_look) / 2),
        "interaction": (found["interaction"], both - only_physics - only_look + neither),
    }
    if linear:
        compared["steering curve"] = found["steering"]["curve"], only_physics - linear[0]
    for name, (part, truth) in compared.items():
        print(
            f"{case}: {name} {part['mean']:+.1f} ({part['low']:+.1f} to {part['high']:+.1f}, {part['verdict']}), "
            f"planted {truth:+.1f}"
        )
    sham = found["sham"]
    print(
        f"{case}: sham {sham['scores']['gap']:.1f} DS against {sham['scores']['floor']:.1f} for a rerun, "
        f"pictures {[each['gap'] for each in sham['pictures']]}, moves {sham['moves']}",
        flush=True,
    )
    shares = [compared[name] for name in ("rendering", "world", "steering curve") if name in compared]
    is_harmless = look == "dusk" or "look" not in minds
    wrongly_blamed = (is_harmless and found["rendering"]["shown"]) or sham["moves"]
    return all(abs(part["mean"] - truth) <= TOLERANCE_DS for part, truth in shares) and not wrongly_blamed


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--out", type=Path)
    parser.add_argument("--slots", type=int, default=2)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = given.out or Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        right = [finds_what_was_planted(case, out, given.slots) for case in given.cases or CASES]
    sys.exit(int(not all(right)))
