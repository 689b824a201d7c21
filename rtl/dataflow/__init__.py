"""A datapath as a graph of exact operations, and its translation into a pipeline."""
