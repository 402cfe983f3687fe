"""Training the neural parser."""
