"""Speed, measured. `python -m benchmarks` runs those with a target; each module also runs alone."""
