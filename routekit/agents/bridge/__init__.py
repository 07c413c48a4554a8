"""Running an agent in an environment of its own, behind a proxy that the harness takes for the agent."""
