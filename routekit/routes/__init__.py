"""Routes and road networks: their files, the lane graph, and GPS coordinates."""
