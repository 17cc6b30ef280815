"""Office files as rows of text. Their libraries are slow to load, so each waits till needed."""
