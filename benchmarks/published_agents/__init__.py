"""Five published agents, unedited, under their own evaluators and under `orchestrator run`."""
