"""What the XSD cannot say about an import: its natural key, and how to read it back."""
