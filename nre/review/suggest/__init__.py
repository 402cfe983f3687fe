"""Turning what a model learned back into regex."""
