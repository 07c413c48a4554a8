"""Statistics over the runs of two sides. Nothing here needs a simulator or its client."""
