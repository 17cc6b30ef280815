"""Speaks GIS's SOAP by its schema package: builds and validates requests, and reads replies."""
