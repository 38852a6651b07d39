"""Measurements, each beside its peer or its floor. Run one with `python -m benchmarks.NAME`."""
