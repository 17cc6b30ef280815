"""SOAP by the schema package: zeep builds requests; lxml validates them and reads replies."""
