"""The leaderboard's criteria as pure code over a trace, quirks included."""
