"""Faults done to the real daemon, on Linux: `python -m benchmarks.drill`. Tests run it short."""
