"""Generating, checking and pairing the routes of an exam."""
