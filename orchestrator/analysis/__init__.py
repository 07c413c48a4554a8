"""Statistics over the episodes of a study's arms. Nothing here needs a simulator or its client."""
