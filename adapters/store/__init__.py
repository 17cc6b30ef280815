"""The store's adapters. The SQL is portable, and `sqlite` and `postgres` supply what differs."""
