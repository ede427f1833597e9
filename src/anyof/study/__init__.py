"""Experiments on simulated answers."""
