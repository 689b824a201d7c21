"""From Verilog onwards: bundles, synthesis and bitstreams."""
