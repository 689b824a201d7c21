"""Devices, boards, pins and clocks."""
