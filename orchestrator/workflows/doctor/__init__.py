"""`orchestrator doctor`: is this node ready for this config, and are the servers as we assume?"""
