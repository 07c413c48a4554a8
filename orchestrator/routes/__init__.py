"""Generating, checking and matching routes."""
