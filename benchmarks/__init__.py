"""Measurements beside baselines. `python -m benchmarks --help`, in the checkout, says how to run them."""
