"""Our scorer against the whole leaderboard 1.0 evaluator, on live drives."""
