"""python -m executor_ue5 FOLDER [--check] [--wait]"""

from executor_ue5.harness import Executor
from routekit.episode.entry_point import main

main(Executor)
