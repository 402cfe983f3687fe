"""Everything that `nre fit` runs."""
