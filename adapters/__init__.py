"""The ports made real: the database, SOAP, files, the clock."""
