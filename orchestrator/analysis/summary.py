"""A comparison as summary.json. docs/report.md explains each key."""

from dataclasses import asdict
from typing import Any

from orchestrator.analysis import bench2drive, breakdown, totals
from orchestrator.analysis.bands import CHANCE_FLAG_RATE
from orchestrator.analysis.inference import ALPHA, Estimate, sign_flip_p
from orchestrator.analysis.looks import DecisionRule, InterimStatus, interim_status
from orchestrator.analysis.missing import what_ifs
from orchestrator.analysis.noise import repeat_noise, variance_components
from orchestrator.analysis.pairing import Pairing, pair, pair_with_scores
from orchestrator.analysis.power import power_reached
from orchestrator.analysis.route_table import route_rows
from orchestrator.results.comparison import Comparison, EpisodeResult
from orchestrator.results.penalties import is_priced, score_at_any_speed
from orchestrator.results.registration import Registration
from routekit.events import Kind
from routekit.rules import BENCH2DRIVE

FORMAT = 1
ROLES = ("baseline", "candidate")

Summary = dict[str, Any]


def summarise(comparison: Comparison, criteria: DecisionRule | None = None) -> Summary:
    """The whole analysis. A registration overrides `criteria`, and sets aside the runs it did not plan."""
    registration = comparison.registration
    if registration is None:
        return {
            **_analysis(comparison, criteria or DecisionRule()),
            "registration": None,
            "exploratory": None,
        }
    where = interim_status(comparison, registration)
    summary = _analysis(where.comparison, DecisionRule.at(registration, where.look))
    return {
        **summary,
        "registration": _registered(registration, where),
        "exploratory": _exploratory(comparison, where.comparison),
    }


def _analysis(comparison: Comparison, criteria: DecisionRule) -> Summary:
    pairing = pair(comparison)
    sides, cells = comparison.sides, (pairing.baseline, pairing.candidate)
    rows = route_rows(comparison, pairing)
    testable = sum(
        bool(row["candidate"] and row["candidate"]["band"] and row["baseline"]["band"]) for row in rows
    )
    return {
        "format": FORMAT,
        "simulator": comparison.simulator,
        "rules": comparison.rules,
        "sides": _by_role([side.name for side in sides]),
        "harnesses": _by_role([side.harness for side in sides]),
        "difference": _difference(comparison, pairing, criteria) if pairing.deltas else None,
        "totals": _by_role([totals.totals(*both) for both in zip(sides, cells, strict=False)]),
        **_bench2drive(comparison),
        "noise": _by_role([noise and asdict(noise) for noise in map(repeat_noise, cells)]),
        "variance": asdict(components) if (components := variance_components(pairing)) else None,
        "flags": {"count": sum(row["flagged"] for row in rows), "expected": CHANCE_FLAG_RATE * testable},
        "parts": breakdown.by_cause(pairing, comparison.rules) if pairing.deltas else [],
        "without_min_speed": _without_min_speed(comparison, criteria.alpha) if pairing.deltas else None,
        "strata": breakdown.by_stratum(pairing) if pairing.deltas else [],
        "types": breakdown.by_type(pairing) if pairing.deltas else [],
        "routes": rows,
        "unpaired": [{"id": route_id, "reason": reason} for route_id, reason in pairing.unpaired.items()],
        **totals.incidents(comparison),
        "facts": _by_role([dict(side.facts) for side in sides]),
        "settings": dict(comparison.settings),
        "notes": list(comparison.notes),
    }


def _by_role(values: list[Any]) -> dict[str, Any]:
    return dict(zip(ROLES, [*values, None], strict=False))


def _bench2drive(comparison: Comparison) -> Summary:
    """Its headline is about its own 220 routes, which only imported results can have driven."""
    applies = comparison.rules.startswith(BENCH2DRIVE.name)
    imported = applies and comparison.simulator == "imported"
    figures = _by_role(list(map(bench2drive.figures, comparison.sides))) if applies else None
    headline = _by_role(list(map(bench2drive.headline, comparison.sides))) if imported else None
    return {"bench2drive": figures, "bench2drive_headline": headline}


def _difference(comparison: Comparison, pairing: Pairing, criteria: DecisionRule) -> Summary:
    verdict = criteria.verdict(criteria.estimate(pairing))
    alternatives = what_ifs(comparison, criteria)
    return {
        **_estimates(pairing, criteria.alpha),
        "verdict": verdict,
        "estimand": criteria.estimand_for(pairing),
        "margin": criteria.margin_ds,
        "sign_flip_p": sign_flip_p(pairing.deltas),
        "fragile": verdict is not None and any(other.verdict != verdict for other in alternatives),
        "what_if": [asdict(other) for other in alternatives],
    }


def _without_min_speed(comparison: Comparison, alpha: float) -> Summary | None:
    rules = comparison.rules
    if not is_priced(Kind.MIN_SPEED, rules):
        return None

    def score(run: EpisodeResult) -> float | None:
        return score_at_any_speed(run.record, rules) if run.record else None

    return _estimates(pair_with_scores(comparison, score), alpha)


def _estimates(pairing: Pairing, alpha: float) -> Summary:
    return {
        "mean": sum(pairing.deltas) / len(pairing.deltas),
        "routes": len(pairing.deltas),
        "level": round(1 - alpha, 6),
        "like": _interval(pairing.like, alpha),
        "these": _interval(pairing.these, alpha),
    }


def _interval(estimate: Estimate | None, alpha: float) -> Summary | None:
    if estimate is None:
        return None
    low, high = estimate.interval(alpha)
    return {
        "low": low,
        "high": high,
        "mde": estimate.mde(alpha),
        "se": estimate.se,
        "df": estimate.df,
        "p": estimate.p,
    }


def _registered(registration: Registration, where: InterimStatus) -> Summary:
    return {
        **{key: value for key, value in asdict(registration).items() if not key.startswith("route_")},
        "sha256": registration.sha256,
        "looks": [asdict(look) for look in registration.looks],
        "look": where.number,
        "stop": where.stop,
        "power": power_reached(registration, where),
    }


def _exploratory(everything: Comparison, counted: Comparison) -> Summary | None:
    """All runs together, where some came after the sample size was locked. It carries no verdict."""

    def scored(comparison: Comparison) -> int:
        return sum(run.record is not None for side in comparison.sides for run in side.runs)

    added = scored(everything) - scored(counted)
    if not added:
        return None
    pairing = pair(everything)
    return {
        "episodes": added,
        "difference": _estimates(pairing, ALPHA) if pairing.deltas else None,
        "routes": route_rows(everything, pairing),
    }
