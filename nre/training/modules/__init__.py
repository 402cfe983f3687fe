"""Training Find and And_Ordered."""
