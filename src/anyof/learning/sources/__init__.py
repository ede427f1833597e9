"""Learning how each source errs."""
