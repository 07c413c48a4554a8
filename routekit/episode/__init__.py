"""What a harness reads and writes: the episode file, the heartbeat and the result. Needs no `carla`."""
