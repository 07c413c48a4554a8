"""Records what an agent uses: a parent process sees every file that it opens, and hooks in Python the rest."""
