"""What talks to a live server, through either client library."""
