"""Studies built on the models: comparison, tuning and the papers' experiments."""
