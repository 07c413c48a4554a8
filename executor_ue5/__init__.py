"""One episode through our own loop, on any engine, recording a trace."""
