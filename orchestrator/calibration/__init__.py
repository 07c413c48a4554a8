"""Nightly reruns of a fixed panel: a history of noise, a drift alarm, and bands for studies to borrow."""
