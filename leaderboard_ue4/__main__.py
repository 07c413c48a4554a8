from leaderboard_ue4.harness import OfficialEvaluator
from routekit.harness import main

main(OfficialEvaluator)
