"""The student: an n-gram view and an encoder view of a text."""
