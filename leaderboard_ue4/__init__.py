"""One episode through the official leaderboard evaluator, recording a trace."""
