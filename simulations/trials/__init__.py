"""Trials: a workload and faults are played on a sandbox, and the invariants are checked."""
