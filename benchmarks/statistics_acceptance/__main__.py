"""Error rates, coverage and power of the production statistics, over seeded simulated studies.

python -m benchmarks.statistics_acceptance     exits 1 if a figure misses its bound
python -m benchmarks.statistics_acceptance typical shared_sites     only these worlds and checks
"""

import sys

from benchmarks import worlds
from benchmarks.statistics_acceptance.designs import (
    equivalence,
    fixed_designs,
    planned_power,
    sequential_designs,
)
from benchmarks.statistics_acceptance.figures import STUDIES
from benchmarks.statistics_acceptance.noise import bands_and_flags, drift_alarm, noise_bands
from benchmarks.statistics_acceptance.paper_tables import paper_intervals
from benchmarks.statistics_acceptance.several_arms import families
from benchmarks.statistics_acceptance.sites import shared_sites
from benchmarks.statistics_acceptance.stored_episodes import reuse, running_ahead

CHECKS = (
    fixed_designs,
    equivalence,
    sequential_designs,
    planned_power,
    shared_sites,
    families,
    reuse,
    running_ahead,
    bands_and_flags,
    noise_bands,
    drift_alarm,
    paper_intervals,
)


def main() -> int:
    missed, checks = 0, {check.__name__: check for check in CHECKS}
    if unknown := set(sys.argv[1:]) - {*worlds.NAMES, *checks}:
        sys.exit(f"{', '.join(unknown)}: should be among {', '.join([*worlds.NAMES, *checks])}")
    for name in [word for word in sys.argv[1:] if word not in checks] or worlds.NAMES:
        print(f"\n{name} world, {STUDIES} studies a figure")
        for check in [checks[word] for word in sys.argv[1:] if word in checks] or CHECKS:
            for figure in check(name):
                print(figure, flush=True)
                missed += not figure.passes
    print(
        f"\n{missed} missed"
        + ("" if "real" in worlds.NAMES else f"; no real world without {worlds.INTERFUSER}")
    )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
