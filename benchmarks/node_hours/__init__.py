"""Node-hours to a verdict, beside a one-seed peer. docs/node-hours.md has the method."""
