"""The store. Only `sqlite` and `postgres` know which database it is: the rest is portable SQL."""
