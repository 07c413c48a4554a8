"""Importable only from the repository's root."""

FRAME_RATE_HZ = 20
