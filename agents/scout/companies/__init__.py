"""Which listed companies a text names."""
