"""Changing cells of a file that the user keeps, and nothing else in it."""
