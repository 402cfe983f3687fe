"""A fitted model: scoring, the teacher, evidence and saving."""
