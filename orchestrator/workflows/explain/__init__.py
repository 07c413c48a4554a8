"""`orchestrator explain`: controls that tell which of harness, world, physics and rendering differ."""
