"""Running a leaderboard agent file as its own evaluator would, alike under both harnesses."""
