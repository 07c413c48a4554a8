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


def main():
    unshown = {folder: shown_by(folder) for folder in sorted(Path(sys.argv[1]).glob("*/leaderboard_ue4"))}
    golden = GOLDEN / sys.argv[2]
    shutil.rmtree(golden, ignore_errors=True)
    while any(unshown.values()):
        best = max(
            filter(unshown.get, unshown),
            key=lambda folder: len(unshown[folder]) / (folder / FILE_NAME).stat().st_size,
        )
        setup, kept = EpisodeFile.read(best).setup, golden / best.parent.name
        (record,) = json.loads((best / "official.json").read_text())["_checkpoint"]["records"]
        write_json(
            kept / "official.json", {"rules": setup.rules, "limits": asdict(setup.limits), "record": record}
        )
        shutil.copy(best / FILE_NAME, kept)
        unshown = {folder: shown - unshown[best] for folder, shown in unshown.items()}


if __name__ == "__main__":
    main()
