"""The two harnesses of `orchestrator explain` that have no driver: physics replay and frame capture."""
