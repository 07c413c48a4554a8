"""Result files that users already have: leaderboard 1.0, 2.0, 2.1 and Bench2Drive, whole or in pieces."""
