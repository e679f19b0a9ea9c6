"""Speed, size and accuracy figures. Run one with `python -m benchmarks.<name>`."""
