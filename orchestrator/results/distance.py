"""The distance over which infractions are counted."""

from collections.abc import Callable

from orchestrator.results.comparison import Comparison, EpisodeResult
from orchestrator.results.leaderboard_1_0 import has_keypoint_lengths


def km_driven(comparison: Comparison) -> Callable[[EpisodeResult], float | None]:
    """Gives an episode's kilometres as the leaderboard has them: the route's length times the share completed.

    That is None without a score or a length. Where a record has only the length between the route's keypoints, which
    can be far less, the route's own length is used.
    """
    by_keypoints = has_keypoint_lengths(comparison.rules)
    lengths_m = {route.id: route.length_m for route in comparison.routes if by_keypoints}

    def km(episode: EpisodeResult) -> float | None:
        if (score := episode.score) is None:
            return None
        length_m = lengths_m.get(episode.route_id) or score.route_length_m
        return length_m / 1000 * score.completion / 100 if length_m or not score.completion else None

    return km
