"""The Message aggregate: one request to GIS, under one MessageGUID, from creation to result."""
