"""The Record aggregate: one thing in GIS, and every submitted version (item) of it."""
