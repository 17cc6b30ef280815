"""Carries out an operator's commands, such as retry, resolve, pause and erase."""
