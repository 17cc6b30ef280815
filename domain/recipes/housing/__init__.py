"""The recipes for houses, their parts and their accounts, and the lists that references use."""
