"""Searching the step and the number formats for the cheapest design within a tolerance."""
