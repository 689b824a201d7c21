"""The command line. Commands import what they need inside their bodies, to start fast."""
