"""What sets results under leaderboard 1.0's rules apart: how long a route is, and what they can be compared with."""

from orchestrator.results.comparison import Comparison
from routekit.rules import LEADERBOARD_1_0

NOT_THE_PUBLISHED_TEST = (
    "The rules are leaderboard 1.0's, but not its test: that has CARLA 0.9.10, its own scenario file and traffic "
    "all over the town. So these scores are not comparable with published ones."
)


def has_keypoint_lengths(rules: str) -> bool:
    """Whether a record's length is that of the straight lines between its route's keypoints."""
    return rules == LEADERBOARD_1_0.name


def published_test_note(comparison: Comparison) -> str:
    """Goes with scores of our own drives under these rules. Empty otherwise."""
    drove = any(arm.harness for arm in comparison.arms)
    return NOT_THE_PUBLISHED_TEST if drove and comparison.rules == LEADERBOARD_1_0.name else ""
