"""What the room says."""
