"""The Export aggregate: one query, followed through all its pages. Each page is a message."""
