"""The student: several views of a text, and their weighted sum. Only the encoder's view needs torch."""
