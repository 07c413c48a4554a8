"""Records an agent's inputs: the files, folders, variables, modules and packages that it uses.

A parent process sees every file that the agent opens, and hooks in the agent's own Python see the rest.
"""
