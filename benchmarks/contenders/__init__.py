"""gisrelay and its rivals. Each imports only what it needs, since its memory is measured."""
