"""A study's records as the leaderboard would have written them, each with its origin."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from orchestrator.results.comparison import Comparison
from orchestrator.results.episodes import Episode
from orchestrator.results.leaderboard_1_0 import published_test_note
from orchestrator.results.provenance import ArmOrigin, with_provenance
from orchestrator.results.settings import stall_note
from orchestrator.study import bench2drive_files
from orchestrator.study.folder import StudyFolder
from orchestrator.study.inputs import agent_digests
from orchestrator.study.manifest import ArmRecord
from orchestrator.study.results import RESULTS, result_file
from routekit.files import text_hash, write_atomically, write_json
from routekit.results import results_json
from routekit.rules import BENCH2DRIVE, RULES

STAND_IN_NOTE = "STAND-IN.txt"  # for people; the records say so too


def arm_origin(study: StudyFolder, arm: ArmRecord, scored_as: Comparison | None = None) -> ArmOrigin:
    """Where an arm's records come from. Rules and settings are taken from `scored_as`, if the study was re-scored."""
    manifest = study.manifest()
    scoring = scored_as or manifest
    return ArmOrigin(
        simulator=manifest.simulator,
        rules=scoring.rules,
        agent=arm.agent,
        engine=arm.engine,
        harness=arm.harness,
        settings=scoring.settings or manifest.settings,
        facts={**arm.facts, **_input_digests(study, arm.agent)},
        notes=manifest.notes,
    )


def _input_digests(study: StudyFolder, agent: str) -> dict[str, str]:
    """Digests of the agent's code, files and variables, which tell apart two checkpoints of one name."""
    digests = agent_digests(study.folder, agent)
    kinds = {"module": "agent_code", "file": "agent_files", "variable": "agent_variables"}
    groups = {
        key: [pair for pair in digests.items() if pair[0].startswith(kind)] for kind, key in kinds.items()
    }
    return {key: text_hash(json.dumps(group))[:12] for key, group in groups.items() if group}


def write_leaderboard_files(study: StudyFolder, comparison: Comparison, folder: Path) -> None:
    """A results file for each arm and round: `results/ue4/seed-0.json`. A missing episode has no record.

    Under Bench2Drive's rules, also what its tools read: `bench2drive/ue4/seed-0/`.
    """
    for_bench2drive = comparison.rules == BENCH2DRIVE.name
    warning = {"stall limit": stall_note(comparison.stall_s)} if comparison.stall_s else {}
    if note := published_test_note(comparison):
        warning["comparability"] = note
    routes = {route.id: route for route in comparison.routes}
    for described, arm in zip(study.manifest().arms, comparison.arms, strict=True):
        origin, by_file = arm_origin(study, described, comparison), defaultdict(list)
        for one in arm.episodes:
            by_file[result_file(folder, Episode(arm.name, one.route_id, one.seed, one.repeat))].append(
                bench2drive_files.with_names(one, study.folder) if for_bench2drive else one
            )
        for path, episodes in by_file.items():
            if (
                path.exists()
                and any(one.score for one in episodes)
                and not any(one.folder for one in arm.episodes)
            ):
                continue  # the arm's attempts are gone, so nothing is known that the file does not hold
            records = [with_provenance(one, routes[one.route_id], origin) for one in episodes if one.score]
            sensors: Any = arm.facts.get("sensors", [])
            results = results_json(records, sensors, len(episodes), RULES[comparison.rules])
            write_json(path, {**results, **warning}, indent=4)
            if for_bench2drive:
                bench2drive_files.write_round(
                    folder / bench2drive_files.FOLDER / arm.name / path.stem, episodes, records, warning
                )
        if arm.simulator == "standin":
            note = "These results are from the stand-in, not from CARLA.\n"
            for kind in (RESULTS, bench2drive_files.FOLDER) if for_bench2drive else (RESULTS,):
                write_atomically(folder / kind / arm.name / STAND_IN_NOTE, note)
