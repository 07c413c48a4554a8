"""A privileged, camera-free driver, for the built-in agents and the self-test. Places are complex: x + iy."""
