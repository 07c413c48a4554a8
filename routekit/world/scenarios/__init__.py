"""Plays the checkout's own scenario classes, in the same way under both harnesses and on every engine."""
