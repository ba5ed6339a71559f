"""Every page on ten years of history."""
