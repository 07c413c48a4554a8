"""The config file, the engine profiles, and the arms that they describe."""
