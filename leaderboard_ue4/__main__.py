import sys

from leaderboard_ue4.harness import OfficialEvaluator
from routekit.harness import main

sys.dont_write_bytecode = True  # the checkouts are the user's
main(OfficialEvaluator)
