"""Timing rules: parameters and bars in, signals out. The live scan, replay and sweep run the same ones."""
