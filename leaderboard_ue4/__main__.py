from leaderboard_ue4.harness import OfficialEvaluator
from routekit.episode.entry_point import main

main(OfficialEvaluator)
