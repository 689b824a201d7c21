"""Measurements of each feature beside its baseline. `python -m benchmarks` runs them all."""
