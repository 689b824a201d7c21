"""What the numbers are: the float and bit-accurate models, test signals and metrics."""
