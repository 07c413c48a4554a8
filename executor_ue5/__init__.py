"""One episode through our own loop, on either engine, recording a trace."""
