"""What the fake does with each kind of object: how it is stored, refused and exported."""
