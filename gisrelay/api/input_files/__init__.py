"""Files that an operator hands in through the console: previewed, confirmed, and followed."""
