"""Takes the host's records in: validates them, and stores those that say something new."""
