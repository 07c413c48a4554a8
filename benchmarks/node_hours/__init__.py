"""Node-hours to a verdict, beside a one-seed peer. docs/validation.md has the method."""
