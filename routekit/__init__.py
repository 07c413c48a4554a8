"""What the host and both harnesses share. Runs on Python 3.8 and up, with NumPy and `carla` at most."""
