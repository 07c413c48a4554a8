"""Statistics over the runs of two sides. Nothing here reads a file or needs a simulator."""
