"""Puts records into messages, and applies what GIS answers to the records that wait for it."""
