"""The store. Only `sqlite` knows which database it is: the tables use portable SQL."""
