"""The rules that keep a submission from becoming a duplicate in GIS.

Each is a pure function of a record and of what `application/intake` has loaded for it.
"""
