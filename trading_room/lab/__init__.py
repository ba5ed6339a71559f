"""Replays started from the dashboard. Only their results are stored, apart from the real book."""
