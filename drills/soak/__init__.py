"""Runs everything together for weeks of simulated time, with faults. See docs/operations.md."""
