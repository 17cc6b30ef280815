"""Reads and writes office files as rows of text. Their slow libraries are imported on demand."""
