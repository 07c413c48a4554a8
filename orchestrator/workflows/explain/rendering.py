"""Whether the engines' pictures of the same poses differ, by pixels; and by how much, as KID."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from orchestrator import progress
from orchestrator.analysis.kid import Groups, KernelSums
from orchestrator.results.explanation import Figures, measured, not_run
from orchestrator.study.attempts import Attempts
from orchestrator.workflows.explain.tasks import Done, Trio, finished, why_missing
from routekit.errors import InputError

if TYPE_CHECKING:
    from orchestrator.workflows.explain.features import FeatureModel

# The mean gap counts when it is beyond this much plus twice the gap between two captures on the baseline.
TOLERANCE_LEVELS = 1.0
LEAST_FRAMES = 20
LEAST_ROUTE_FRAMES = 8
_STRETCHES = 4  # of a route, which are left out in turn where there is no other route to leave out
_SAMPLES = 4
_LEAST_ROUTES_TO_SWAP = 6  # with fewer, no distance reaches p < 0.05


@dataclass(frozen=True)
class RouteFrames:
    id: str
    type: str
    captures: Sequence[Done]  # the baseline's, the candidate's, and the baseline's again

    @property
    def files(self) -> list[str]:
        return [frame["file"] for frame in self.captures[0].result.facts["frames"]]

    @property
    def usable(self) -> list[int]:
        """The poses at which no capture is blank."""
        by_pose = zip(*(capture.result.facts["frames"] for capture in self.captures), strict=True)
        return [pose for pose, frames in enumerate(by_pose) if not any(frame["fault"] for frame in frames)]

    def paths(self, pose: int) -> list[Path]:
        return [capture.folder / self.files[pose] for capture in self.captures]


def rendering_control(
    trios: Sequence[Trio], types: Mapping[str, str], attempts: Attempts, model: "FeatureModel | str"
) -> Figures:
    """In place of a model, why there is none."""
    if not trios:
        return not_run("the study ran with `rendering: false`")
    routes = [
        RouteFrames(trio.route_id, types[trio.route_id], done)
        for trio in trios
        if (done := finished(trio, attempts))
    ]
    if not routes:
        return not_run(why_missing(trios[0], attempts)[0])
    return rendering_figures(routes, attempts.study, model)


def rendering_figures(routes: Sequence[RouteFrames], study: Path, model: "FeatureModel | str") -> Figures:
    poses = [(route, pose) for route in routes for pose in route.usable]
    if not poses:
        return not_run("at every pose, a frame is blank")
    gaps, floors = zip(*(_pixel_gaps(route.paths(pose)) for route, pose in poses), strict=True)
    ranked = np.argsort(gaps, kind="stable")[::-1]
    shown = dict.fromkeys(ranked[np.linspace(0, len(poses) - 1, _SAMPLES).round().astype(int)].tolist())
    return measured(
        fmean(gaps) > TOLERANCE_LEVELS + 2 * fmean(floors),
        frames=len(poses),
        blank_poses=sum(len(route.files) for route in routes) - len(poses),
        pixels={"gap": fmean(gaps), "floor": fmean(floors)},
        **_kid(routes, model),
        samples=[_sample(study, gaps[index], *poses[index]) for index in shown],
    )


def _pixel_gaps(paths: Sequence[Path]) -> tuple[float, float]:
    """The mean absolute difference, in levels of 255: between the engines, and between the baseline's two."""
    baseline, candidate, again = map(_pixels, paths)
    return float(np.abs(baseline - candidate).mean()), float(np.abs(baseline - again).mean())


def _pixels(path: Path) -> NDArray[np.int16]:
    try:
        with Image.open(path) as image:
            return np.asarray(image, np.int16)
    except OSError as error:
        raise InputError(
            f"{path}: missing or damaged; delete {path.parents[1]} to capture its frames again"
        ) from error


def _sample(study: Path, gap: float, route: RouteFrames, pose: int) -> Figures:
    baseline, candidate, _ = (str(path.relative_to(study)) for path in route.paths(pose))
    return {"route": route.id, "pose": pose, "pixel_gap": gap, "baseline": baseline, "candidate": candidate}


def _kid(routes: Sequence[RouteFrames], model: "FeatureModel | str") -> Figures:
    routes = [route for route in routes if len(route.usable) >= LEAST_ROUTE_FRAMES]
    if (frames := sum(len(route.usable) for route in routes)) < LEAST_FRAMES:
        reason = (
            f"too few frames: it takes {LEAST_FRAMES} that are not blank, from routes with {LEAST_ROUTE_FRAMES} "
            f"or more, and there are {frames}"
        )
        return {"kid": None, "kid_reason": reason}
    if isinstance(model, str):
        return {"kid": None, "kid_reason": model}
    features = []
    with progress.counting("Features, by route", 0, len(routes)) as advance:
        for route in routes:
            features.append(
                [model.features(each.folder, route.files)[route.usable] for each in route.captures]
            )
            advance()
    baseline, candidate, again = map(np.concatenate, zip(*features, strict=True))
    layout = [(route.id, route.type, len(route.usable)) for route in routes]
    return {
        "kid": {"model": model.facts, **kid_figures(baseline, candidate, again, layout)},
        "kid_reason": None,
    }


def kid_figures(
    baseline: NDArray[np.float32],
    candidate: NDArray[np.float32],
    again: NDArray[np.float32],
    routes: Sequence[tuple[str, str, int]],
) -> Figures:
    """`routes` has the id, type and number of frames of each, in the order of the features' rows."""
    sizes = [len(part) for *_, frames in routes for part in np.array_split(range(frames), _STRETCHES)]
    gap, floor = (KernelSums.of(baseline, other, sizes) for other in (candidate, again))
    units = {id: range(_STRETCHES * n, _STRETCHES * (n + 1)) for n, (id, _, _) in enumerate(routes)}

    def figures(ids: Sequence[str]) -> Figures:
        groups = list(itertools.chain.from_iterable(units[id] for id in ids))
        left_out: list[Groups] = [units[id] for id in ids] if len(ids) > 1 else [[group] for group in groups]
        values = (gap.kid(groups), *gap.interval(left_out), floor.kid(groups))
        rounded = (round(value, 9) + 0.0 for value in values)  # equal features give 0, not rounding error
        return {
            "frames": int(gap.sizes[groups].sum()),
            **dict(zip(("value", "low", "high", "floor"), rounded, strict=True)),
        }

    return {
        **figures(list(units)),
        "p": gap.swap_p(list(units.values())) if len(units) >= _LEAST_ROUTES_TO_SWAP else None,
        "types": [
            {"type": kind, **figures([id for id, its_kind, _ in routes if its_kind == kind])}
            for kind in sorted({kind for _, kind, _ in routes})
        ],
        "routes": [{"id": id, "type": kind, **figures([id])} for id, kind, _ in routes],
    }
