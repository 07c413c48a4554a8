"""Renew the traces that hold the parity proof in CI: `python -m benchmarks.golden_traces OUT NAME`.

OUT is a finished run of `benchmarks.scorer_parity` (NAME: routes) or `benchmarks.scenario_parity` (scenarios). Of
its episodes on our own town, a few small ones are kept that between them show every status, and every infraction
and every scenario's switch under every rule set.
"""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from routekit.episode.file import EpisodeFile
from routekit.episode.result import AttemptResult
from routekit.files import write_json
from routekit.trace import FILE_NAME, read_trace
from tests.support import ROOT

GOLDEN = ROOT / "tests/routekit/golden"


def shown_by(folder):
    episode, result = EpisodeFile.read(folder), AttemptResult.read(folder)
    if episode.route.town != "Gridley" or not (result and result.official_record) or result.flags:
        return set()
    record = result.official_record
    if record["infractions"] != result.record["infractions"]:  # the evaluator's thread ran late
        return set()
    kinds = [kind for kind, messages in record["infractions"].items() if messages]
    priced = [kind for kind in kinds if kind not in ("route_dev", "vehicle_blocked", "route_timeout")]
    priced += [mark.switch for mark in read_trace(folder).marks]
    return {record["status"], *((episode.setup.rules, kind) for kind in priced)}


def renew(name, shown):
    """Replace those golden traces by a few small ones that between them show all that any attempt does.

    `shown` has a set for each attempt's folder.
    """
    golden, unshown = GOLDEN / name, shown
    shutil.rmtree(golden, ignore_errors=True)
    while any(unshown.values()):
        best = max(
            filter(unshown.get, unshown),
            key=lambda folder: len(unshown[folder]) / (folder / FILE_NAME).stat().st_size,
        )
        episode = EpisodeFile.read(best)
        setup, kept = episode.setup, golden / str(episode.traffic_seed)  # which is the episode's number
        official = {"rules": setup.rules, "limits": asdict(setup.limits), "record": official_record(best)}
        write_json(kept / "official.json", official)
        shutil.copy(best / FILE_NAME, kept)
        unshown = {folder: own - unshown[best] for folder, own in unshown.items()}


def official_record(folder):
    (record,) = json.loads((folder / "official.json").read_text())["_checkpoint"]["records"]
    return record


def main():
    folders = sorted(Path(sys.argv[1]).glob("*/leaderboard_ue4"))
    renew(sys.argv[2], {folder: shown_by(folder) for folder in folders})


if __name__ == "__main__":
    main()
