"""Runs an agent in its own Python environment. The harness drives a proxy agent, which forwards each call to it."""
