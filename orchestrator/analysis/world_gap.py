"""How far the reference driver's scores and times differ between two engines."""

from collections.abc import Sequence
from statistics import fmean

from orchestrator.results.explanation import WorldControl, WorldGap, WorldRoute

# The engines differ if a mean gap exceeds this plus twice the mean gap between two drives on the baseline.
TOLERANCE_DS = 0.5
TOLERANCE_S = 0.25


def world_gap(routes: list[WorldRoute]) -> WorldControl:
    drives = [(route.baseline, route.candidate, route.again) for route in routes]
    ds = _gap([[drive.ds for drive in row] for row in drives], TOLERANCE_DS)
    duration = _gap([[drive.duration_s for drive in row] for row in drives], TOLERANCE_S)
    return WorldControl(differs=ds.differs or duration.differs, ds=ds, duration_s=duration, routes=routes)


def _gap(by_route: Sequence[Sequence[float]], tolerance: float) -> WorldGap:
    """Compare the engines by the mean absolute difference, so that differences of opposite signs do not cancel.

    Each row has one route's value on the baseline, on the candidate, and on the baseline again.
    """
    baseline, candidate, again = zip(*by_route, strict=True)
    gap, floor = (
        fmean(abs(a - b) for a, b in zip(baseline, other, strict=True)) for other in (candidate, again)
    )
    differs = gap > tolerance + 2 * floor
    return WorldGap(
        baseline=fmean(baseline), candidate=fmean(candidate), gap=gap, floor=floor, differs=differs
    )
