"""The simulated figures, and the goals that they are held against."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise, product
from statistics import fmean

from benchmarks.node_hours import peer
from benchmarks.node_hours.cases import BUSY_SLOTS, SLOTS, Case
from benchmarks.node_hours.sampling import Ratio, Sampling
from benchmarks.node_hours.workloads import FILES, HELD_OUT, TUNED_ON
from routekit.criteria.stall import LIGHT_ALLOWANCE_S, TRAFFIC_ALLOWANCE_S

FIXED_DESIGN = {
    "sequential": False,
    "reruns": 0,
    "spare_server": False,
    "run_ahead": False,
    "long_first": False,
}
LEVERS = {  # each on top of those before it
    "Probed and kept servers, early imports": FIXED_DESIGN,
    "Spare servers": {"spare_server": True},
    "Long routes first": {"long_first": True},
    "Four looks": {"sequential": True},
    "Running ahead": {"run_ahead": True},
    "Reruns": {"reruns": 1},
}

Row = dict[str, object]


def markdown(rows: Iterable[Row]) -> Iterator[str]:
    for number, row in enumerate(rows):
        if not number:
            yield f"| {' | '.join(row)} |\n|---|{'--:|' * (len(row) - 1)}"
        yield f"| {' | '.join(map(str, row.values()))} |"


def saving(sampling: Sampling, case: Case) -> Ratio:
    """The peer's node-hours, under the official rules, over ours."""
    return sampling.ratio(sampling.peer_hours(replace(case, allowance_s=None)), sampling.hours(case))


def second_over_first(sampling: Sampling, case: Case) -> Ratio:
    return sampling.ratio(sampling.hours(case, 1), sampling.hours(case, 0))


def busy(sampling: Sampling, case: Case) -> float:
    return fmean(outcome.busy for outcome in sampling.outcomes(case))


def power(sampling: Sampling) -> Iterator[Row]:
    for name in FILES:
        case = Case(name, 1)
        stops, looks = sampling.stops(case), case.registration.looks
        found = fmean(peer.finds_a_difference(case.draw(stop.number), case.arms) for stop in stops)
        yield {
            "Workload": name,
            "Peer's power": f"{found:.1%}",
            "Our power": f"{fmean(stop.verdict.different for stop in stops):.1%}",
            "Our episodes, without reruns": f"{fmean(2 * looks[stop.verdict.look - 1].routes for stop in stops):.1f}",
        }


def rules_unchanged(sampling: Sampling) -> Iterator[Row]:
    for name, slots in product(FILES, SLOTS):
        case = Case(name, slots)
        yield {
            "Workload": name,
            "Slots": slots,
            "Peer's node-hours": f"{sampling.peer_hours(case).mean():.1f}",
            "Ours": f"{sampling.hours(case).mean():.1f}",
            "Saving": saving(sampling, case),
            "Under Slurm": saving(sampling, replace(case, slurm=True)),
            "With `reruns: 0`": saving(sampling, replace(case, reruns=0)),
        }


def levers(sampling: Sampling) -> Iterator[Row]:
    """What each changes, in percent of the peer's node-hours."""
    columns = {}
    for case in [*(Case("TF++", slots) for slots in SLOTS), *(Case(name, 8) for name in TUNED_ON[1:])]:
        hours, step = [sampling.peer_hours(case).mean()], case
        for change in LEVERS.values():
            step = replace(step, **change)
            hours.append(sampling.hours(step).mean())
        changes = [after - before for before, after in pairwise(hours)]
        columns[str(case)] = [f"{100 * each / hours[0]:+.1f}" for each in (*changes, sum(changes))]
    for number, lever in enumerate([*LEVERS, "All"]):
        yield {"Lever": lever} | {name: column[number] for name, column in columns.items()}


def stall_limit(sampling: Sampling) -> Iterator[Row]:
    cases = [Case("UniAD", slots, allowance_s=TRAFFIC_ALLOWANCE_S) for slots in SLOTS]
    cases += [Case("UniAD", 8, allowance_s=seconds) for seconds in (0.0, LIGHT_ALLOWANCE_S)]
    cases += [Case(name, 8, allowance_s=TRAFFIC_ALLOWANCE_S) for name in FILES if name != "UniAD"]
    for case in cases:
        yield {
            "Workload": case.workload,
            "Slots": case.slots,
            "Allowance, s": f"{case.allowance_s:g}",
            "Our node-hours": f"{sampling.hours(case).mean():.1f}",
            "Saving": saving(sampling, case),
            "If the peer had the limit too": sampling.ratio(sampling.peer_hours(case), sampling.hours(case)),
        }


def checkpoint_cases() -> list[Case]:
    cases = [Case("TF++", slots) for slots in SLOTS] + [Case(name, 8) for name in FILES if name != "TF++"]
    return [replace(case, checkpoints=True) for case in cases]


def second_checkpoint(sampling: Sampling) -> Iterator[Row]:
    for case in checkpoint_cases():
        yield {
            "Workload": case.workload,
            "Slots": case.slots,
            "First comparison's node-hours": f"{sampling.hours(case, 0).mean():.1f}",
            "Second": f"{sampling.hours(case, 1).mean():.1f}",
            "Second over first": second_over_first(sampling, case),
        }


def busy_slots(sampling: Sampling) -> Iterator[Row]:
    for name in FILES:
        case = Case(name, BUSY_SLOTS)
        on_one = sampling.hours(replace(case, slots=1)).mean()
        yield {
            "Workload": name,
            "Busy": f"{busy(sampling, case):.1%}",
            "If slots waited for each look": f"{busy(sampling, replace(case, run_ahead=False)):.1%}",
            "Share of the node-hours that one slot would need": f"{on_one / sampling.hours(case).mean():.0%}",
        }


def goals(sampling: Sampling) -> Iterator[Row]:
    """A goal is met if its worst case meets it."""

    def savings(names: Iterable[str]) -> list[float]:
        return [saving(sampling, Case(*each)).value for each in product(names, SLOTS, (False, True))]

    stalled = [
        saving(sampling, Case("UniAD", slots, allowance_s=TRAFFIC_ALLOWANCE_S)).value for slots in SLOTS
    ]
    second = [second_over_first(sampling, case).value for case in checkpoint_cases()]
    shares = [busy(sampling, Case(name, BUSY_SLOTS)) for name in FILES]
    for measure, found, side, goal in (
        ("Saving for TF++, rules unchanged", savings(["TF++"]), "least", 2),
        (f"Saving for {', '.join(TUNED_ON)}, rules unchanged", savings(TUNED_ON), "least", 1),
        (f"Saving for {HELD_OUT}, held out", savings([HELD_OUT]), "least", 1),
        ("Saving for UniAD with the stall limit", stalled, "least", 2),
        ("A second checkpoint over the first", second, "most", 0.5),
        (f"Busy share of {BUSY_SLOTS} slots", shares, "least", 0.95),
    ):
        met = min(found) >= goal if side == "least" else max(found) <= goal
        found_text = f"{min(found):.2f} to {max(found):.2f}"
        yield {
            "Measure": measure,
            "Goal": f"at {side} {goal}",
            "Found": found_text,
            "Met": "yes" if met else "no",
        }


TABLES = (power, rules_unchanged, levers, stall_limit, second_checkpoint, busy_slots, goals)
