"""Where a slot's server and client run: as processes, in Docker, or as Compose services."""
