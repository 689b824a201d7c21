"""The specification that the golden model and the RTL both read."""
