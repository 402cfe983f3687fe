"""The matcher that equals `re`."""
