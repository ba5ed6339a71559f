"""What one installation keeps for itself: its clock, preferences, secrets and pending work."""
