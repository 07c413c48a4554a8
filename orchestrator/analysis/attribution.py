"""What the controls can say about the agent's gap. A factor that differs is not thereby a cause."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orchestrator.analysis.inference import RESAMPLES, resampling_p
from orchestrator.results.contrasts import Contrast, Difference
from orchestrator.results.explanation import FACTORS, Figures
from routekit.episode.sensor_specs import CAMERA, KINDS

LEAST_ROUTES = 5  # with fewer, no order of the routes reaches p < 0.05


def attribute(controls: Figures, contrast: Contrast) -> Figures:
    """The controls, held against the study as it is now. A suspect differs, and can have caused a gap that is there."""
    gap = _gap(contrast.difference)
    sensors = contrast.facts.baseline.get("sensors")
    out_of_reach = {
        "harness": contrast.harnesses.baseline == contrast.harnesses.candidate,
        "rendering": not (isinstance(sensors, list) and KINDS[CAMERA].listed_as in sensors),
    }
    factors = {}
    for name in FACTORS:
        reaches = not out_of_reach.get(name, False)
        suspect = controls[name]["differs"] and reaches and gap["shown"]
        factors[name] = {**controls[name], "reaches_agent": reaches, "suspect": suspect}
    return {
        **controls,
        "gap": gap,
        "suspects": [name for name in FACTORS if factors[name]["suspect"]],
        **factors,
        "correlation": _correlation(controls["rendering"], contrast),
    }


def _gap(difference: Difference | None) -> Figures:
    """The study's verdict decides. Where it has too few routes for one, its interval for those routes does."""
    if difference is None:
        return {"mean": None, "low": None, "high": None, "verdict": None, "shown": False}
    verdict = difference.verdict
    interval = difference.interval(difference.estimand) if verdict else difference.these or difference.like
    low, high = (interval.low, interval.high) if interval else (None, None)
    excludes_zero = interval is not None and interval.low * interval.high > 0
    shown = verdict == "different" if verdict else excludes_zero
    return {"mean": difference.mean, "low": low, "high": high, "verdict": verdict, "shown": shown}


def _correlation(rendering: Figures, contrast: Contrast) -> Figures:
    deltas = {row.id: row.delta for row in contrast.routes}
    by_route = (rendering.get("kid") or {"routes": []})["routes"]
    points = [
        {"id": row["id"], "kid": row["value"], "delta": deltas[row["id"]]}
        for row in by_route
        if row["id"] in deltas
    ]
    kids, gaps = [point["kid"] for point in points], [round(point["delta"], 6) for point in points]
    obstacles = {
        "there is no KID": not points,
        "the pictures do not differ": not rendering["differs"],
        f"it takes {LEAST_ROUTES} routes": len(points) < LEAST_ROUTES,
        "the DS difference is the same on every route": len(set(gaps)) == 1,
        "KID is the same on every route": len(set(kids)) == 1,
    }
    reason = next((reason for reason, holds in obstacles.items() if holds), None)
    rho, p = (None, None) if reason else spearman(kids, gaps)
    return {"exploratory": True, "rho": rho, "p": p, "reason": reason, "routes": points}


def spearman(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float]:
    """The rank correlation, and its two-sided p from seeded permutations."""
    x, y = _unit_ranks(xs), _unit_ranks(ys)
    shuffled = np.random.default_rng(0).permuted(np.tile(y, (RESAMPLES, 1)), axis=1)
    return float(x @ y), resampling_p(float(x @ y), shuffled @ x)


def _unit_ranks(values: Sequence[float]) -> NDArray[np.float64]:
    """Centred, of length 1, and shared between ties."""
    ranks = np.sign(np.subtract.outer(values, values)).sum(axis=1)
    return np.asarray(ranks / np.linalg.norm(ranks))
