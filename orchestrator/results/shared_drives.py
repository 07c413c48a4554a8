"""Studies can hold copies of one drive. In two arms it would look like a difference of 0 without any noise."""

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.results.comparison import ArmResults, EpisodeResult
from routekit.errors import InputError


def without_shared_drives(arms: Sequence[ArmResults]) -> tuple[list[ArmResults], list[str]]:
    """Each drive stays in the first arm that has it, and an arm with no other goes. Also gives a note on each."""
    reused = {_drive(one) for arm in arms for one in arm.episodes if one.reused and one.score}
    owners: dict[tuple[object, ...], str] = {}
    kept, notes = [], []
    for arm in arms:
        drives = [drive for one in arm.episodes if (drive := _drive(one)) in reused]
        shared = {drive for drive in drives if owners.setdefault(drive, arm.name) != arm.name}
        own = [one for one in arm.episodes if _drive(one) not in shared]
        if not shared or any(one.score for one in own):
            kept.append(replace(arm, episodes=own))
        if shared:
            others = " and ".join(sorted({owners[drive] for drive in shared}))
            notes.append(
                f"{arm.name} and {others} hold the same drives through reuse ({len(shared)} of them), "
                f"which are left out of {arm.name}."
            )
    if notes and len(kept) < 2:
        raise InputError(f"{notes[0]} That leaves nothing to compare; run one of the studies without reuse.")
    return kept, notes


def _drive(episode: EpisodeResult) -> tuple[object, ...]:
    """Its slot's wall time, to the millisecond, tells it from other drives of that route and seed."""
    return episode.route_id, episode.seed, episode.repeat, episode.slot_s
