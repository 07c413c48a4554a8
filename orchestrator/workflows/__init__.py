"""What each command does, with no parsing and no printing."""
