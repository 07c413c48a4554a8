"""`orchestrator explain`: experiments that show whether two engines differ in harness, world, physics or rendering."""
