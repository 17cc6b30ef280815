"""From the host's records to items that are ready: checking, storing and linking."""
