"""Where on a map each kind of scenario fits, and the short route that meets it there."""
