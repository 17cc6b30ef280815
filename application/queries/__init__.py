"""Answers the questions of hosts, commands and the console. Nothing here writes."""
