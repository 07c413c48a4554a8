"""One attempt at an episode: start it, watch it, diagnose what went wrong, and file the outcome."""
