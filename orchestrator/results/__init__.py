"""Typed results of episodes and contrasts, and the import of other evaluators' result files."""
