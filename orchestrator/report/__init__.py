"""Results as pages, tables, sentences and clips."""
