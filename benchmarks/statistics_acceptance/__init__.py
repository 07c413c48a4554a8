"""The acceptance checks of the statistics."""
