"""What a message carries, and what its result means for records and exports."""
