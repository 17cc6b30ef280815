"""Events, transition tables and decisions. No I/O, clock or randomness: those are arguments."""
