"""The supervisor, the actors that it starts, and what decides when each may start.

An actor's behaviour is a plain object: it takes one piece of mail, calls use cases of
`application/`, and returns what should happen next. `pykka_runtime` runs the behaviours in
production, and `simulations/virtual/` runs the same ones on virtual time.
"""
