"""Node-hours to a verdict, beside a one-seed peer. Fails if a replay disagrees with the simulation."""

import argparse
import sys
from collections.abc import Iterable
from itertools import tee
from pathlib import Path

from benchmarks.node_hours import agreement, tables, workloads
from benchmarks.node_hours.sampling import Sampling


def show(title: str, rows: Iterable[tables.Row]) -> None:
    print(f"\n## {title}\n")
    for line in tables.markdown(rows):
        print(line, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.node_hours", description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=workloads.DATA, help="the folder of the published results"
    )
    parser.add_argument("--draws", type=int, default=1500, help="studies whose stop is found")
    parser.add_argument(
        "--simulated", type=int, default=40, help="of those, for each figure; 0 for no tables"
    )
    parser.add_argument("--replay", default="", metavar="REGEX", help="the cases to replay (default: all)")
    parser.add_argument(
        "--seconds", type=float, default=120, help="of real time for a replay on several slots"
    )
    options = parser.parse_args()
    if options.simulated and not 2 <= options.simulated <= options.draws:
        parser.error("--simulated must be 0, or from 2 to --draws")
    if missing := [name for name in workloads.FILES.values() if not (options.data / name).exists()]:
        parser.error(
            f"{options.data} lacks {', '.join(missing)}; docs/validation.md says where they are published"
        )
    workloads.DATA = options.data.resolve()
    if options.simulated:
        for table in tables.TABLES:
            show(
                table.__name__.replace("_", " ").capitalize(),
                table(Sampling(options.draws, options.simulated)),
            )
    shown, judged = tee(agreement.checks(options.replay, options.seconds))
    show("Replays", (check.row() for check in shown))
    return 0 if all(check.agrees for check in judged) else 1


if __name__ == "__main__":
    sys.exit(main())
