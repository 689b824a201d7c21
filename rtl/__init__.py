"""How hardware gets the numbers: Amaranth datapaths, buses and Verilog emission."""
