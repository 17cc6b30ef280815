"""The ports on virtual time: one thread, one seed, and the production actors unchanged."""
