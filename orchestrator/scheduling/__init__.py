"""Getting episodes driven: slots, their supervision, and the queue that feeds them."""
