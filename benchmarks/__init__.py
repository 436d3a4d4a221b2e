"""Speed, memory and accuracy against their targets: `python -m benchmarks`."""
