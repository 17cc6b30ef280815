"""Plays a workload and faults on a sandbox, and checks the invariants. One such run is a trial.

`runs` turns a seed into `conditions` and a list of `steps`, which a `trial` plays. The simulated
`host`, `operator` and `outsiders` note what they do in the `ledger`. At the end, `evidence` joins
the ledger, the relay's log and the fake GIS's writes for the invariants to check.
"""
