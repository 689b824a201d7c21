"""Proof that the golden model and the emitted Verilog agree."""
