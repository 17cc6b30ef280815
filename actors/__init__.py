"""The supervisor, one actor per message, and the ports they need.

An actor's behaviour is a plain object: it takes one piece of mail, commits at most one
transaction, and returns what should happen next. `threads` runs behaviours on pykka.
"""
