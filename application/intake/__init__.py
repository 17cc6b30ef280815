"""Takes a host's records in: validates them, refuses conflicts, and stores what is new."""
